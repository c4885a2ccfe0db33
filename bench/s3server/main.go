// Command s3server serves a folder as a read-only S3 bucket on loopback, adding a delay to each request.
// It prints its endpoint, accepts any bucket name and credentials, and stops when its standard input closes.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/johannesboyne/gofakes3"
)

func main() {
	dir := flag.String("dir", ".", "the folder to serve")
	delay := flag.Duration("delay", 0, "time added to each request")
	flag.Parse()
	root, err := os.OpenRoot(*dir)
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	// gofakes3 would have a line logged for each read that a client abandons.
	server := http.Server{Handler: handler(root, *delay), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { log.Fatal(server.Serve(listener)) }()
	fmt.Printf("http://%s\n", listener.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func handler(root *os.Root, delay time.Duration) http.Handler {
	s3 := gofakes3.New(folder{root: root}).Server()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			http.Error(w, "the bucket is read-only", http.StatusMethodNotAllowed)
			return
		}
		s3.ServeHTTP(w, r)
	})
}
