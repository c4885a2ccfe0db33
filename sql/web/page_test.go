//go:build external

package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tarnlake/tarn/sql/serving/servingtest"
)

func TestExternalPage(t *testing.T) {
	b := startBrowser(t)
	for _, step := range []func(*browser){browsesAndProfiles, keepsMarkupAsText, shutsOutOtherOrigins} {
		step(b)
	}
	if len(b.faults) > 0 {
		t.Errorf("the page threw %s", b.faults)
	}
}

func (b *browser) logIn(s site) {
	b.open(s.url + "/")
	b.fill("#password", "wrong")
	b.click("Log in")
	b.sees("#refusal", "wrong user or password")
	b.photograph("login")
	b.fill("#password", servingtest.RootPassword)
	b.click("Log in")
	b.sees("#who", "root on paimon")
}

func (b *browser) submit(button, text string) {
	b.fill("#sql", text)
	b.click(button)
}

func browsesAndProfiles(b *browser) {
	s := serveFolder(b.t, samples)
	b.logIn(s)
	b.fill("#database", "shop")
	b.sees("#tables", "order_items")
	b.click("orders")
	b.sees("#output", "shop.orders: merge-on-read", "bucket-3", "DECIMAL(10, 2)")
	b.photograph("table")
	b.click("Run")
	b.sees("#status", "100 rows")
	b.photograph("rows")
	b.submit("Profile", "SELECT status, sum(quantity)\nFROM order_items JOIN orders USING (order_id)\nWHERE customer_id = 250 GROUP BY status")
	b.sees(".tree li li", "HASH JOIN", "shop.order_items", "shop.orders", "Skipped by", "runtime filter")
	b.photograph("profile")
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": "dark"}}}, nil)
	b.submit("Profile", "SELECT * FROM ladder.mor WHERE id = 1234")
	b.sees(".skipped", "bucket", "kept")
	b.photograph("dark")
	b.submit("Run", "SELECT sum(a.score * b.score + c.score) FROM ladder.append a, ladder.append b, ladder.append c")
	await(b.t, "the query's start", func() bool { return s.config.Warehouse.Totals().Running == 1 })
	b.click("Cancel")
	await(b.t, "the query's end", func() bool { return s.config.Warehouse.Totals().Cancelled == 1 })
}

func keepsMarkupAsText(b *browser) {
	const markup = "<img src=x onerror=alert(1)>"
	b.logIn(serve(b.t, servingtest.Config(b.t)))
	b.submit("Run", fmt.Sprintf("CREATE TABLE `%[1]s` (k BIGINT, `%[1]s` STRING) PARTITIONED BY (`%[1]s`);"+
		"INSERT INTO `%[1]s` VALUES (9007199254740993, '%[1]s')", markup))
	seesText := func(selector string, parts ...string) {
		if b.sees(selector, append(parts, markup)...); b.eval(`document.querySelectorAll("img:not(h1 img)").length`) != "0" {
			b.t.Errorf("%s has made an element of text", selector)
		}
	}
	seesText("#tables")
	b.click(markup)
	seesText(".picture")
	seesText(".columns")
	b.submit("Run", "SELECT * FROM `"+markup+"`")
	seesText("thead")
	seesText("tbody", "9007199254740993")
	b.click("Profile")
	seesText(".tree")
	b.submit("Run", "SELECT `"+markup+"` FROM every")
	seesText(".error")
}

func shutsOutOtherOrigins(b *browser) {
	s := serve(b.t, servingtest.Config(b.t))
	b.logIn(s)
	other := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(out, `<!doctype html><iframe src="%s/"></iframe>`, s.url)
	}))
	defer other.Close()
	b.open(other.URL + "/")
	var page struct {
		FrameTree struct {
			ChildFrames []struct{ Frame struct{ URL string } }
		}
	}
	if b.call("Page.getFrameTree", nil, &page); len(page.FrameTree.ChildFrames) > 0 && page.FrameTree.ChildFrames[0].Frame.URL == s.url+"/" {
		b.t.Error("another origin has framed the page")
	}
	b.eval(`Promise.allSettled(["cors", "no-cors"].map((mode) => fetch(%s, {
		method: "POST", mode, credentials: "include", headers: { authorization: "Basic " + btoa(%s) }, body: %s })))`,
		s.url+"/api/query", "root:"+servingtest.RootPassword, `{"SQL": "INSERT INTO d.visits VALUES (1, 1)"}`)
	s.expect("/api/query", inD("SELECT count(*) FROM visits"), nil, 200, `[["0"]]`)
}
