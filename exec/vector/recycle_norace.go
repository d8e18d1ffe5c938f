//go:build !race

package vector

const minRecycled = 4 << 10

func spoil([]byte) {}
