// args: int in[1024] = 2000 * random() - 1000; int out[1024 * 4]; uint counts[64]
// launch: grid=1; block=256
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

__global__ void collectives(const int *in, int *out, unsigned *counts) {
    using Reduce = cub::BlockReduce<double, 256>;
    using Scan = cub::BlockScan<int, 256>;
    using Sort = cub::BlockMergeSort<int, 256, 4>;
    using Histogram = cub::BlockHistogram<unsigned char, 256, 4, 64>;
    using WarpScan = cub::WarpScan<long long, 16>;
    __shared__ Reduce::TempStorage reduce;
    __shared__ Scan::TempStorage scan;
    __shared__ Sort::TempStorage sort;
    __shared__ Histogram::TempStorage histogram;
    __shared__ WarpScan::TempStorage warp_scan[16];
    int me = threadIdx.x, own[4], sums[4];
    unsigned char bins[4];
    for (int i = 0; i < 4; i++)
        own[i] = in[4 * me + i], bins[i] = own[i] & 63;
    double total = Reduce(reduce).Sum(own[0]);
    long long running;
    WarpScan(warp_scan[me / 16]).InclusiveSum(own[1], running);
    Scan(scan).ExclusiveSum(own, sums);
    Sort(sort).Sort(own, [](int a, int b) { return a > b; });
    Histogram(histogram).Histogram(bins, counts);
    for (int i = 0; i < 4; i++)
        out[4 * me + i] = own[i], out[1024 + 4 * me + i] = sums[i];
    out[2048 + me] = running;
    if (!me)
        out[3072] = total;
}
