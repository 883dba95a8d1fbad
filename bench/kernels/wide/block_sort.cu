// args: int n = 1 << 23; int keys[n] = 2000000000 * random()
// launch: grid=n / 2048; block=128
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_store.cuh>

__global__ void block_sort(int n, int *keys) {
    using Load = cub::BlockLoad<int, 128, 16, cub::BLOCK_LOAD_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<int, 128, 16>;
    using Store = cub::BlockStore<int, 128, 16, cub::BLOCK_STORE_TRANSPOSE>;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
        Store::TempStorage store;
    } room;
    int own[16];
    Load(room.load).Load(keys + blockIdx.x * 2048, own);
    __syncthreads();
    Sort(room.sort).Sort(own);
    __syncthreads();
    Store(room.store).Store(keys + blockIdx.x * 2048, own);
}
