package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/sql/serving"
)

// user is a login, and where its password is from.
type user struct {
	serving.Login
	variable string
	madeUp   bool
}

func (f *serveFlags) users() []user {
	users := []user{{Login: serving.Login{User: "root", Privileged: true, ReadOnly: !f.allowWrites}, variable: "TARN_PASSWORD"}}
	if f.allowWrites {
		users = append(users, user{Login: serving.Login{User: "reader", ReadOnly: true}, variable: "TARN_READER_PASSWORD"})
	}
	for i, u := range users {
		if users[i].Password = os.Getenv(u.variable); users[i].Password == "" {
			users[i].Password, users[i].madeUp = rand.Text(), true
		}
	}
	return users
}

// welcome says how to connect. It shows only the passwords that were made up, which nobody could know otherwise.
func (f *serveFlags) welcome(endpoints []endpoint, users []user) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Serving %s as the catalog %s.\n\n", output.Printable(f.warehouse), output.Printable(f.catalogName))
	for _, e := range endpoints {
		fmt.Fprintf(&text, "  %-8s%s\n", e.protocol, f.howToConnect(e, users[0]))
	}
	text.WriteString("\n")
	for _, u := range users {
		rights, password := "may write", "in $"+u.variable
		if u.ReadOnly {
			rights = "read-only"
		}
		if u.madeUp {
			password = fmt.Sprintf("%s (made up; set %s to choose one)", u.Password, u.variable)
		}
		fmt.Fprintf(&text, "  %-8s%s, password %s\n", u.User, rights, password)
	}
	return text.String() + "\nCtrl-C stops the server.\n"
}

func (f *serveFlags) howToConnect(e endpoint, root user) string {
	address := *e.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	ifTLS := func(text string) string {
		if f.certificate == "" {
			return ""
		}
		return text
	}
	switch e.protocol {
	case "flight":
		return "grpc" + ifTLS("+tls") + "://" + address.String()
	case "http":
		return "http" + ifTLS("s") + "://" + address.String()
	}
	command := fmt.Sprintf("mariadb -h %s -P %d%s -u %s -p", address.IP, address.Port, ifTLS(" --ssl"), root.User)
	if root.madeUp {
		return command + root.Password
	}
	return command
}
