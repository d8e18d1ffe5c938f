//go:build !race

package vector

const minRecycled = 512

func spoil([]byte) {}
