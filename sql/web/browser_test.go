//go:build external

package web_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the page")

// browser drives headless Chromium through its debugging pipe.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	faults   []string // What the page has thrown.
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	theirIn, commands, errIn := os.Pipe()
	replies, theirOut, errOut := os.Pipe()
	if errIn != nil || errOut != nil {
		t.Fatal(errIn, errOut)
	}
	profile := must(os.MkdirTemp("", "tarn-chromium")) // Its helpers may still write here when the test ends.
	cmd := exec.Command("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--remote-debugging-pipe",
		"--disable-background-networking", "--disable-component-update", "--no-first-run", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+profile, "about:blank")
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = commands.Close(), cmd.Wait() // It exits when the pipe closes.
		_, _ = replies.Close(), os.RemoveAll(profile)
	})
	_, _, _ = theirIn.Close(), theirOut.Close(), replies.SetReadDeadline(time.Now().Add(5*time.Minute))
	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	var page struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &page)
	b.call("Target.attachToTarget", object{"targetId": page.TargetID, "flatten": true}, &page)
	b.session = page.SessionID
	b.call("Runtime.enable", nil, nil)
	b.call("Emulation.setDeviceMetricsOverride", object{"width": 1280, "height": 860, "deviceScaleFactor": 1, "mobile": false}, nil)
	return b
}

func (b *browser) call(method string, parameters object, result any) {
	b.t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method, "params": parameters}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	must(b.commands.Write(append(must(json.Marshal(command)), 0)))
	for {
		var reply struct {
			ID                    int
			Method                string
			Result, Error, Params json.RawMessage
		}
		text := must(b.replies.ReadBytes(0))
		if err := json.Unmarshal(text[:len(text)-1], &reply); err != nil || reply.Error != nil {
			b.t.Fatalf("%s: %v %s", method, err, reply.Error)
		} else if reply.Method == "Runtime.exceptionThrown" {
			b.faults = append(b.faults, string(reply.Params))
		} else if reply.ID == b.lastID {
			_ = json.Unmarshal(reply.Result, result)
			return
		}
	}
}

// eval returns the text of a script's value. Each %s is an argument as a JavaScript string.
func (b *browser) eval(script string, arguments ...string) string {
	b.t.Helper()
	var quoted []any
	for _, argument := range arguments {
		quoted = append(quoted, must(json.Marshal(argument)))
	}
	var reply struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", object{"expression": fmt.Sprintf(script, quoted...), "awaitPromise": true}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", script, reply.ExceptionDetails)
	}
	return fmt.Sprint(reply.Result.Value)
}

func (b *browser) open(url string) {
	b.call("Page.navigate", object{"url": url}, nil)
	await(b.t, url, func() bool { return b.eval(`location.href + document.readyState`) == url+"complete" })
}

func (b *browser) fill(selector, text string) {
	b.eval(`{ const e = document.querySelector(%s); e.value = %s; e.dispatchEvent(new Event("change")) }`, selector, text)
}

func (b *browser) click(label string) {
	b.t.Helper()
	b.eval(`[...document.querySelectorAll("button")].find((e) => e.firstChild.data === %s).click()`, label)
}

// sees waits until an element shows all parts.
func (b *browser) sees(selector string, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		await(b.t, part+" in "+selector, func() bool {
			return strings.Contains(b.eval(`document.querySelector(%s)?.innerText`, selector), part)
		})
	}
}

func (b *browser) photograph(name string) {
	if *screenshots == "" {
		return
	}
	var picture struct{ Data []byte }
	b.call("Page.captureScreenshot", nil, &picture)
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), picture.Data, 0o600); err != nil {
		b.t.Fatal(err)
	}
}
