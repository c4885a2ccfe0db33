package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/sql/serving"
)

// contentPolicy lets the page load only its own files, and makes the browser refuse to parse any string as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// sealed keeps other origins from framing, embedding or caching any response.
func sealed(next http.Handler) http.Handler {
	headers := map[string]string{
		"Content-Security-Policy": contentPolicy, "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff",
		"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		"Referrer-Policy": "same-origin", "Cache-Control": "no-store",
	}
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		for name, value := range headers {
			out.Header().Set(name, value)
		}
		next.ServeHTTP(out, in)
	})
}

// knownHost stops DNS rebinding, in which a stranger's name comes to stand for this address. With TLS the browser stops
// it, since the certificate is not for that name.
func (s *Server) knownHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		host := (&url.URL{Host: in.Host}).Hostname()
		isHost := func(name string) bool { return strings.EqualFold(name, host) }
		if _, err := netip.ParseAddr(host); err != nil && in.TLS == nil && !isHost("localhost") && !slices.ContainsFunc(s.names, isHost) {
			http.Error(out, "this server does not answer to that name; add it with --http-name", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(out, in)
	})
}

// loggedIn sends no challenge, so a browser never keeps the password to send with another origin's requests.
func (s *Server) loggedIn(next func(http.ResponseWriter, *http.Request, serving.Login)) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		user, password, _ := in.BasicAuth()
		if login, ok := s.config.Check(user, password); ok {
			next(out, in, login)
		} else {
			http.Error(out, "wrong user or password", http.StatusUnauthorized)
		}
	})
}
