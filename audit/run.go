package audit

import (
	"context"
	"time"

	"github.com/lorekeeper/lorekeeper/audit/report"
)

// Report is the outcome of an audit. Secrets are hidden in it already.
type Report = report.Report

// Run audits a server, a saved catalog, or the servers of a client's file.
//
// The error is for bad options, an unreadable file or a cancelled context. A server that cannot be
// audited gives a report with Problems, which has not passed.
func Run(ctx context.Context, options Options) (*Report, error) {
	if options.MCPConfig != "" {
		return runMany(ctx, options)
	}
	a, err := newAuditor(options)
	if err != nil {
		return nil, err
	}
	return a.run(ctx)
}

func (a *auditor) run(ctx context.Context) (*Report, error) {
	if err := a.readSnapshot(); err != nil {
		return nil, err
	}
	err := a.survey(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err == nil {
		a.conclude()
		a.compareSnapshot()
		a.reviewWaivers()
	}
	return a.report(err), nil
}

// survey gathers all the evidence, and leaves nothing running. Its error says why it had to stop.
func (a *auditor) survey(ctx context.Context) error {
	defer a.close()
	if a.Catalog != "" {
		return a.readCatalog(ctx)
	}
	if err := a.open(ctx); err != nil {
		return err
	}
	if err := a.main.audit(ctx); err != nil {
		return err
	}
	if err := a.auditProfiles(ctx); err != nil {
		return err
	}
	return a.auditProxies(ctx)
}

// finished stamps a report with its verdict and the time taken.
func finished(r *Report, began time.Time) *Report {
	r.Tally()
	r.Elapsed = time.Since(began)
	return r
}
