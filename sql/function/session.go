package function

import (
	"cmp"

	"github.com/tarnlake/tarn/internal/vector"
)

// Version is what version() returns: the MySQL release that Doris gives as its own.
const Version = "5.7.99"

func version(*Env) string      { return Version }
func database(env *Env) string { return env.Database }
func user(env *Env) string     { return "'" + cmp.Or(env.User, "root") + "'@'%'" }

// sessionText is the routine of a fact about the session, which is NULL if it is empty.
func sessionText(of func(*Env) string) routine {
	return func(k *Kernel) {
		text := of(k.call.Env)
		k.fillTexts(func(dst []byte, _ int) ([]byte, bool) { return append(dst, text...), text != "" })
	}
}

func connectionID(k *Kernel) { vector.Fill(result[int64](k, vector.Int64), k.call.Env.ConnectionID) }
