// Package matchers has Gomega matchers over the audit engine.
//
// Audit a whole server in one spec:
//
//	Expect(audit.Run(ctx, audit.Options{Command: []string{"./bin/orders"}})).To(PassAudit())
//
// Or connect once, and write a spec for each tool and case:
//
//	Expect(session.Tool("get_order")).To(HaveNoForbiddenParameters())
//	Expect(session.Call(ctx, "get_order", `{"id": 7}`)).To(And(LeakNoSecrets(), MatchRESTBody()))
//
// A matcher gives an error, which fails a spec under To and NotTo alike, when its check could not
// run: a report in which nothing was called does not "leak no secrets". Failure messages hold no secret.
package matchers
