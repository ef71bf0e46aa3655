//go:build !linux || !(amd64 || arm64) || race

package socket

import (
	"io"
	"net"
)

func quickWriter(conn net.Conn) io.Writer { return conn }
