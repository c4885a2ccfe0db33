package function

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash"
	"hash/crc32"
	"strconv"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

func hexType(c *Call) error {
	param := "string"
	if t := c.Args[0].Type; t.IsNumber() || t.Kind == types.Boolean {
		param = "integer"
	}
	c.Args[0].Type, _ = coerce(param, c.Args[0])
	c.Result, c.Fallible = types.Of(types.Varchar), param == "string"
	return nil
}

func hexadecimal(k *Kernel) {
	in := k.args[0]
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		start := len(dst)
		if in.Width != vector.Bytes {
			dst = strconv.AppendUint(dst, in.IntAt(i).Lo, 16)
		} else if k.hasRoom(2, len(in.BytesAt(i))) {
			dst = hex.AppendEncode(dst, in.BytesAt(i))
		}
		return appendUpper(dst[:start], dst[start:]), true
	})
}

func appendUnhexed(dst, text []byte) []byte {
	if decoded, err := hex.AppendDecode(dst, text); err == nil {
		return decoded
	}
	return dst
}

func appendBase64(dst, text []byte) []byte { return base64.StdEncoding.AppendEncode(dst, text) }

func fromBase64(k *Kernel) {
	in := k.texts(0)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		decoded, err := base64.StdEncoding.AppendDecode(dst, in.at(i))
		return decoded, err == nil
	})
}

func firstByte(text []byte) int64 {
	if len(text) == 0 {
		return 0
	}
	return int64(text[0])
}

// fromBytes is char, which takes each number as up to four bytes, the highest first.
func fromBytes(k *Kernel) {
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		start := len(dst)
		for _, arg := range k.args {
			if !arg.IsNull(i) {
				var code [4]byte
				binary.BigEndian.PutUint32(code[:], uint32(arg.IntAt(i).Lo))
				dst = append(append(dst, bytes.TrimLeft(code[:3], "\x00")...), code[3])
			}
		}
		return dst, utf8.Valid(dst[start:])
	})
}

func appendMD5(dst, text []byte) []byte {
	sum := md5.Sum(text)
	return hex.AppendEncode(dst, sum[:])
}

func appendSHA1(dst, text []byte) []byte {
	sum := sha1.Sum(text)
	return hex.AppendEncode(dst, sum[:])
}

// sha2Of returns the hash that a call of sha2 names, or nil.
func sha2Of(c Call) hash.Hash {
	switch c.Args[1].Value {
	case types.IntValue(224):
		return sha256.New224()
	case types.IntValue(256):
		return sha256.New()
	case types.IntValue(384):
		return sha512.New384()
	case types.IntValue(512):
		return sha512.New()
	}
	return nil
}

func sha2Type(c *Call) error {
	if c.Result = types.Of(types.Varchar); sha2Of(*c) == nil {
		return errors.New("the size of sha2 must be one of the constants 224, 256, 384 and 512")
	}
	return nil
}

func newSHA2(c Call) routine {
	digest, sum := sha2Of(c), make([]byte, 0, sha512.Size)
	return rewritten(func(dst, text []byte) []byte {
		digest.Reset()
		digest.Write(text)
		return hex.AppendEncode(dst, digest.Sum(sum))
	})
}

func checksum(text []byte) int64 { return int64(crc32.ChecksumIEEE(text)) }

func randomUUID(k *Kernel) {
	k.fillTexts(func(dst []byte, _ int) ([]byte, bool) { return append(dst, uuid.NewString()...), true })
}
