use criterion::{criterion_group, criterion_main, BenchmarkId, Criterion, Throughput};

fn sums(c: &mut Criterion) {
    c.bench_function("sum 20", |b| b.iter(|| shop::sum(20)));
    let mut group = c.benchmark_group("a group with a long name");
    for n in [100, 1000] {
        group.throughput(Throughput::Bytes(8 * n));
        group.bench_with_input(BenchmarkId::new("sum (u64)", n), &n, |b, &n| b.iter(|| shop::sum(n)));
    }
    group.finish();
}

criterion_group!(benches, sums);
criterion_main!(benches);
