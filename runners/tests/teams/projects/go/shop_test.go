package shop

import (
	"fmt"
	"testing"
)

var kept []byte

func BenchmarkFill(b *testing.B) {
	for _, size := range []int{64, 4096} {
		b.Run(fmt.Sprintf("size-%d", size), func(b *testing.B) {
			b.SetBytes(int64(size))
			for i := 0; i < b.N; i++ {
				kept = make([]byte, size)
			}
		})
	}
}

func BenchmarkJoin(b *testing.B) {
	fmt.Println("joining")
	for i := 0; i < b.N; i++ {
		kept = []byte(fmt.Sprint("a", i%10))
	}
	b.ReportMetric(3, "misses/op")
}

func BenchmarkSkipped(b *testing.B) { b.Skip("no network") }
