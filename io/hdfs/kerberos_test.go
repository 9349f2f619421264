package hdfs

import (
	"encoding/binary"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/serac-go/serac/io"
)

// kinit leaves a ticket cache in MIT's format, version 3, for a realm with no server.
func kinit(t *testing.T) {
	ticket, err := (&messages.Ticket{TktVNO: 5, Realm: "TEST", SName: types.NewPrincipalName(2, "krbtgt/TEST")}).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	number := func(n int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }
	text := func(s string) string { return number(len(s)) + s }
	client := number(1) + number(1) + text("TEST") + text("me")
	server := number(2) + number(2) + text("TEST") + text("krbtgt") + text("TEST")
	const blanks = 4 + 4 + 16 + 1 + 4 + 4 + 4 // the key, times, flags, addresses and authorization data
	for name, content := range map[string]string{
		"KRB5CCNAME":  "\x05\x03" + client + client + server + strings.Repeat("\x00", blanks) + text(string(ticket)) + text(""),
		"KRB5_CONFIG": "[libdefaults]\ndefault_realm = TEST\ndns_lookup_kdc = false\n",
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv(name, path)
	}
}

func TestKerberosTicketsGoOnlyToConfiguredNamenodes(t *testing.T) {
	var connections atomic.Int32
	_, location := fakeNamenode(t, func(net.Conn) { connections.Add(1) })
	address := strings.Split(location, "/")[2]
	kinit(t)
	for _, test := range []struct {
		key, value string
		reached    bool
	}{
		{"hdfs.user", "me", false},
		{"fs.defaultFS", "hdfs://127.0.0.1:1", false},
		{"fs.defaultFS", "hdfs://" + address, true},
		{"dfs.namenode.rpc-address.lake.a", address, true},
		{"dfs.namenode.rpc-address." + address, address, true},
	} {
		f, err := io.New(map[string]string{
			"hadoop.security.authentication": "kerberos", "dfs.namenode.kerberos.principal": "nn/lake@TEST",
			"io.retry.num-retries": "0", test.key: test.value,
		})
		if err != nil {
			t.Fatal(err)
		}
		_, err = f.NewInputFile(location).Size(t.Context())
		refused := err != nil && strings.Contains(err.Error(), "dfs.namenode.rpc-address."+address)
		if reached := connections.Swap(0) > 0; reached != test.reached || refused == test.reached {
			t.Errorf("with %s=%s: reached is %t, and the error %v", test.key, test.value, reached, err)
		}
	}
}
