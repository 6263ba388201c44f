package credential

import (
	"strings"
	"sync"
)

// shape is the form of a vendor's tokens: a prefix, then a body of letters, digits and the extra bytes.
type shape struct {
	label       string
	prefixes    string // separated by spaces
	least, most int    // the length of the body
	extra       string
}

const unbounded = 1 << 16

// Keys that are made to be published, such as Stripe's pk_live_, are left out.
var shapes = [...]shape{
	{"1Password service account token", "ops_eyJ", 100, unbounded, "+/=_-"},
	{"age secret key", "AGE-SECRET-KEY-1", 58, 58, ""},
	{"Anthropic API key", "sk-ant-", 24, 200, "_-"},
	{"Apify token", "apify_api_", 30, 40, ""},
	{"Artifactory key", "AKCp", 68, 70, ""},
	{"Atlassian API token", "ATATT", 100, 400, "_-="},
	{"AWS access key", "AKIA ASIA", 16, 16, ""},
	{"AWS Bedrock key", "ABSK bedrock-api-key-", 109, 4000, "+/="},
	{"Brevo key", "xkeysib-", 64, 90, "-"},
	{"Buildkite token", "bkua_", 40, 60, ""},
	{"Cerebras key", "csk-", 48, 48, ""},
	{"CircleCI token", "CCIPAT_", 60, 70, "_"},
	{"Cloudflare token", "cfut_ cfat_", 48, 48, ""},
	{"Databricks token", "dapi", 32, 32, ""},
	{"DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", 64, 64, ""},
	{"Docker token", "dckr_pat_ dckr_oat_ SWMTKN-1-", 27, 100, "_-"},
	{"Doppler token", "dp.pt. dp.st. dp.sa. dp.ct.", 40, 80, "._-"},
	{"Dynatrace token", "dt0c01.", 89, 89, "."},
	{"Figma token", "figd_", 38, 50, "_-"},
	{"Fly.io token", "fm2_ fo1_", 43, 4000, "+/=_-"},
	{"GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", 30, 255, ""},
	{"GitHub token", "github_pat_", 40, 255, "_"},
	{"GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glagent- glft- glimt-", 20, 320, "_-."},
	{"Google API key", "AIza", 35, 35, "_-"},
	{"Google OAuth secret", "GOCSPX-", 24, 40, "_-"},
	{"Google OAuth token", "ya29.", 30, 4000, "_-."},
	{"Grafana token", "glsa_ glc_", 40, 400, "+/=_"},
	{"Groq key", "gsk_", 48, 56, ""},
	{"Heroku key", "HRKU-", 36, 70, "_-"},
	{"HubSpot token", "pat-na1- pat-na2- pat-eu1-", 36, 36, "-"},
	{"Hugging Face token", "hf_ api_org_", 34, 40, ""},
	{"JSON Web Token", "eyJ", 40, unbounded, "_-."},
	{"Langfuse secret key", "sk-lf-", 36, 36, "-"},
	{"LangSmith key", "lsv2_pt_ lsv2_sk_", 43, 43, "_"},
	{"Linear key", "lin_api_ lin_oauth_", 40, 64, ""},
	{"MongoDB Atlas secret", "mdb_sa_sk_", 40, 40, "_-"},
	{"Neon key", "napi_", 64, 64, ""},
	{"Netlify token", "nfp_", 36, 40, ""},
	{"New Relic key", "NRAK-", 27, 27, ""},
	{"Notion token", "ntn_ secret_", 43, 50, ""},
	{"npm token", "npm_", 36, 36, ""},
	{"NVIDIA key", "nvapi-", 60, 70, "_-"},
	{"OpenAI API key", "sk-proj- sk-svcacct- sk-admin-", 20, 250, "_-"},
	{"OpenRouter key", "sk-or-v1-", 64, 64, ""},
	{"OpenShift token", "sha256~", 43, 43, "_-"},
	{"Perplexity key", "pplx-", 48, 48, ""},
	{"Pinecone key", "pcsk_", 60, 80, "_"},
	{"PlanetScale credential", "pscale_tkn_ pscale_pw_ pscale_oauth_", 32, 64, "_-"},
	{"PostHog personal key", "phx_", 41, 50, ""},
	{"Postman key", "PMAK-", 59, 59, "-"},
	{"Pulumi token", "pul-", 40, 40, ""},
	{"PyPI token", "pypi-AgE", 50, 1000, "_-"},
	{"Render key", "rnd_", 28, 28, ""},
	{"Replicate token", "r8_", 37, 37, ""},
	{"RubyGems key", "rubygems_", 48, 48, ""},
	{"secret API key", "sk-", 20, 100, ""},
	{"SendGrid key", "SG.", 60, 70, "_-."},
	{"Sentry token", "sntryu_ sntrys_", 64, 400, "+/=_"},
	{"Shopify token", "shpat_ shpca_ shppa_ shpss_", 32, 32, ""},
	{"Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-", 20, 250, "-"},
	{"Slack webhook", "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", 24, 100, "/"},
	{"Discord webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", 40, 120, "/_-"},
	{"Sourcegraph token", "sgp_", 40, 64, "_"},
	{"Square credential", "sq0atp- sq0csp-", 22, 60, "_-"},
	{"Stripe secret key", "sk_live_ sk_test_ rk_live_ rk_test_", 16, 250, ""},
	{"Supabase key", "sbp_ sb_secret_", 31, 50, "_-"},
	{"Tailscale key", "tskey-", 24, 100, "-"},
	{"Tavily key", "tvly-", 32, 60, "-"},
	{"Vault token", "hvs. hvb.", 24, 400, "_-"},
	{"Vercel token", "vck_ vcp_ vca_ vci_ vcr_", 56, 56, "_-"},
	{"webhook signing secret", "whsec_", 24, 100, "+/="},
	{"xAI key", "xai-", 70, 120, ""},
}

type prefixed struct {
	prefix string
	*shape
}

var shapesByInitial = sync.OnceValue(func() *[128][]prefixed {
	var index [128][]prefixed
	for i := range shapes {
		for prefix := range strings.FieldsSeq(shapes[i].prefixes) {
			index[prefix[0]] = append(index[prefix[0]], prefixed{prefix, &shapes[i]})
		}
	}
	return &index
})

// vendorToken returns the first token that begins in the word text[start:end].
func vendorToken(text string, start, end int) Match {
	const longestPath = 300 // deeper into a word, a prefix is an accident of base64
	index := shapesByInitial()
	for i, limit := start, min(end-longWord, start+longestPath); i <= limit; i = skip(text[:end], i, isAlnum) + 1 {
		for _, candidate := range index[text[i]] {
			if text[i+1] != candidate.prefix[1] || !strings.HasPrefix(text[i:], candidate.prefix) {
				continue
			}
			if match := candidate.read(text, i); match.Verdict != 0 {
				return match
			}
			if candidate.most == unbounded {
				return Match{} // reading it again from each of its parts would take too long
			}
		}
	}
	return Match{}
}

func (p prefixed) read(text string, start int) Match {
	from := start + len(p.prefix)
	end := skip(text[:min(len(text), from+p.most+2)], from, func(c byte) bool { return isAlnum(c) || oneOf(c, p.extra) })
	body := strings.TrimRight(text[from:end], ".")
	switch {
	case len(body) < p.least, len(body) > p.most, !Random(body), isMask(body), strings.HasPrefix(text[from+len(body):], "..."):
		return Match{}
	case p.prefix == "eyJ" && !isSignedToken(body), len(body) == 16 && some(body, isLower) && isUpper(p.prefix[0]):
		return Match{}
	}
	match := Match{Start: start, End: from + len(body), Verdict: Sure, Shape: p.label}
	// The last is "sub":"1234567890" in base64, from the sample token that manuals show.
	if Example(body) || strings.Contains(body, "zdWIiOiIxMjM0NTY3ODkw") {
		return match.doubted()
	}
	return match
}

// telegramToken reads a bot's number, a colon and the word at start. It is the one token with no prefix.
func telegramToken(text string, start int) Match {
	if !strings.HasPrefix(text[start:], "AA") || at(text, start-1) != ':' {
		return Match{}
	}
	number := skipBack(text, start-1, isDigit)
	match := prefixed{"AA", &shape{label: "Telegram bot token", least: 32, most: 34, extra: "_-"}}.read(text, start)
	if match.Verdict == 0 || start-number < 8 {
		return Match{}
	}
	match.Start = number
	return match
}

// isSignedToken reports whether the text is a header, claims and a signature.
func isSignedToken(token string) bool {
	parts := strings.SplitN(token, ".", 4)
	return len(parts) == 3 && strings.HasPrefix(parts[1], "ey") && len(parts[2]) >= longWord
}
