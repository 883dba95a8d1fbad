// args: int in[1024] = 2000 * random() - 1000; int out[1024 * 12]; int totals[4]
// launch: grid=4; block=256
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/std/array>
#include <cuda/std/tuple>
#include <cuda_pipeline.h>
namespace cg = cooperative_groups;

__global__ void groups(const int *in, int *out, int *totals) {
    __shared__ __align__(16) int staged[3][256];
    __shared__ __align__(8) char room[sizeof(cuda::barrier<cuda::thread_scope_block>)];
    auto &barrier = *(cuda::barrier<cuda::thread_scope_block> *)room;
    auto block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    auto eight = cg::tiled_partition<8>(block);
    int me = block.thread_rank(), first = blockIdx.x * 256, x = in[first + me];
    out += 12 * (first + me);
    *out++ = cg::reduce(warp, x, cg::plus<int>());
    *out++ = cg::reduce(eight, (float)x, cg::greater<float>());
    *out++ = cg::inclusive_scan(eight, x);
    *out++ = cg::labeled_partition(warp, x & 3).size();
    *out++ = cg::reduce(cg::tiled_partition<128>(block), x, cg::plus<int>());
    cg::memcpy_async(block, staged[0], in + first, sizeof(staged[0]));
    cg::wait(block);
    *out++ = staged[0][255 - me];
    __pipeline_memcpy_async(&staged[1][me], in + me, sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    if (!me)
        init(&barrier, 256);
    block.sync();
    *out++ = staged[1][me ^ 77];
    cuda::memcpy_async(block, staged[2], in, cuda::aligned_size_t<16>(sizeof(staged[2])), barrier);
    barrier.arrive_and_wait();
    *out++ = staged[2][me ^ 99];
    cuda::std::array<int, 3> list = {x, me, 3};
    *out++ = cuda::std::get<1>(cuda::std::make_tuple(1.0, list[me % 3]));
    cuda::atomic_ref<int, cuda::thread_scope_device>(totals[0]).fetch_add(x);
    cuda::atomic_ref<int>(totals[1]).fetch_max(x, cuda::memory_order_acq_rel);
    atomicAdd_system(totals + 2, x);
}
