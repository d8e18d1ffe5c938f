//go:build !linux

package hs2

import "net"

type socketReader struct{ net.Conn }

// spinWith has work only on Linux.
func (*socketReader) spinWith(func(arrived func() bool)) {}
