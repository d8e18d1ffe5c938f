//go:build race

package vector

// Under the race detector, nearly all memory is recycled and is overwritten at once, so that tests see a late use.
const minRecycled = 16

func spoil(memory []byte) {
	memory[0] = 0xa5
	for done := 1; done < len(memory); done *= 2 {
		copy(memory[done:], memory[:done])
	}
}
