// What clang alone would drop, or give another type. toolkit.test has the other prelude.
// RUN: env CUDA_PATH= mtlc-run ptx %s --set arch=sm_90 | FileCheck %s
// RUN: env CUDA_PATH= mtlc-run ptx %s --set arch=sm_90 --set level=O0 | grep 'reqnctapercluster 2'
// RUN: %exits 1 mtlc-run ptx %s --set arch=sm_80 | FileCheck --check-prefix=OLD %s
// RUN: %exits 1 env CUDA_PATH= mtlc-run ptx %s --set arch=sm_90 -- -DBLOCKS | grep __block_size__

// OLD: clusters need

#ifdef TEXTURE
__device__ float fetch(cudaTextureObject_t texture) { return tex1D<float>(texture, 1); }
#endif
#ifdef BLOCKS
__global__ void __block_size__((32, 1, 1)) sized() {}
#endif

// CHECK: .attribute(.managed) {{.*}} total = 3
__managed__ long total = 3;

// CHECK-LABEL: .entry limited
// CHECK: .maxnreg 40
// CHECK: redux.sync.add.s32
// CHECK: cvt.s64.s32
// CHECK: %clock64
extern "C" __global__ void __maxnreg__(40) limited(int x, long *out) {
    total = __reduce_add_sync(~0u, x);
    *out = clock();
}

// CHECK-LABEL: .entry chosen_at_launch
// CHECK: .explicitcluster
// CHECK-NOT: .reqnctapercluster
extern "C" __global__ void __cluster_dims__() chosen_at_launch() {}

// CHECK-LABEL: .entry _Z7grouped
// CHECK: .explicitcluster
// CHECK-NEXT: .reqnctapercluster 2, 3, 1
template <int N> __global__ void __cluster_dims__(N, 3, 1) grouped() {}
template __global__ void grouped<2>();
