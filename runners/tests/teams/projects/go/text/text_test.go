package text

import (
	"strings"
	"testing"
)

var kept string

func BenchmarkJoin(b *testing.B) {
	for i := 0; i < b.N; i++ {
		kept = strings.Join([]string{"a", "b"}, ",")
	}
}
