; The part of the PTX device library that is a few instructions a function. It is linked before
; libclc and libdevice, so most kernels need neither.

; ---- OpenCL's work-item functions, which the target-neutral ones become too ----

define internal i64 @pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 %other) alwaysinline {
  %is.x = icmp eq i32 %dimension, 0
  %is.y = icmp eq i32 %dimension, 1
  %is.z = icmp eq i32 %dimension, 2
  %from.z = select i1 %is.z, i32 %z, i32 %other
  %from.y = select i1 %is.y, i32 %y, i32 %from.z
  %from.x = select i1 %is.x, i32 %x, i32 %from.y
  %r = zext i32 %from.x to i64
  ret i64 %r
}
define i64 @_Z12get_local_idj(i32 %dimension) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %r = call i64 @pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %r
}
define i64 @_Z14get_local_sizej(i32 %dimension) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %r = call i64 @pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %r
}
define i64 @_Z12get_group_idj(i32 %dimension) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %r = call i64 @pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 0)
  ret i64 %r
}
define i64 @_Z14get_num_groupsj(i32 %dimension) alwaysinline {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
  %r = call i64 @pick(i32 %dimension, i32 %x, i32 %y, i32 %z, i32 1)
  ret i64 %r
}
define i64 @_Z13get_global_idj(i32 %dimension) alwaysinline {
  %group = call i64 @_Z12get_group_idj(i32 %dimension)
  %size = call i64 @_Z14get_local_sizej(i32 %dimension)
  %local = call i64 @_Z12get_local_idj(i32 %dimension)
  %first = mul i64 %group, %size
  %r = add i64 %first, %local
  ret i64 %r
}
define i64 @_Z15get_global_sizej(i32 %dimension) alwaysinline {
  %groups = call i64 @_Z14get_num_groupsj(i32 %dimension)
  %size = call i64 @_Z14get_local_sizej(i32 %dimension)
  %r = mul i64 %groups, %size
  ret i64 %r
}
; A launch through the CUDA driver has no offset.
define i64 @_Z17get_global_offsetj(i32 %dimension) alwaysinline {
  ret i64 0
}
define void @_Z7barrierj(i32 %flags) convergent alwaysinline {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}
define void @_Z18work_group_barrierj(i32 %flags) convergent alwaysinline {
  call void @_Z7barrierj(i32 %flags)
  ret void
}
; Kernels count on a fence of global memory to reach other groups.
define void @_Z9mem_fencej(i32 %flags) alwaysinline {
  %bit = and i32 %flags, 2
  %is.global = icmp ne i32 %bit, 0
  br i1 %is.global, label %device, label %group
device:
  call void @llvm.nvvm.membar.gl()
  ret void
group:
  call void @llvm.nvvm.membar.cta()
  ret void
}
define void @_Z14read_mem_fencej(i32 %flags) alwaysinline {
  call void @_Z9mem_fencej(i32 %flags)
  ret void
}
define void @_Z15write_mem_fencej(i32 %flags) alwaysinline {
  call void @_Z9mem_fencej(i32 %flags)
  ret void
}

; ---- libdevice's integer functions ----

define i32 @__nv_min(i32 %a, i32 %b) alwaysinline {
  %r = call i32 @llvm.smin(i32 %a, i32 %b)
  ret i32 %r
}
define i32 @__nv_max(i32 %a, i32 %b) alwaysinline {
  %r = call i32 @llvm.smax(i32 %a, i32 %b)
  ret i32 %r
}
define i32 @__nv_umin(i32 %a, i32 %b) alwaysinline {
  %r = call i32 @llvm.umin(i32 %a, i32 %b)
  ret i32 %r
}
define i32 @__nv_umax(i32 %a, i32 %b) alwaysinline {
  %r = call i32 @llvm.umax(i32 %a, i32 %b)
  ret i32 %r
}
define i64 @__nv_llmin(i64 %a, i64 %b) alwaysinline {
  %r = call i64 @llvm.smin(i64 %a, i64 %b)
  ret i64 %r
}
define i64 @__nv_llmax(i64 %a, i64 %b) alwaysinline {
  %r = call i64 @llvm.smax(i64 %a, i64 %b)
  ret i64 %r
}
define i64 @__nv_ullmin(i64 %a, i64 %b) alwaysinline {
  %r = call i64 @llvm.umin(i64 %a, i64 %b)
  ret i64 %r
}
define i64 @__nv_ullmax(i64 %a, i64 %b) alwaysinline {
  %r = call i64 @llvm.umax(i64 %a, i64 %b)
  ret i64 %r
}
define i32 @__nv_abs(i32 %a) alwaysinline {
  %r = call i32 @llvm.abs(i32 %a, i1 false)
  ret i32 %r
}
define i64 @__nv_llabs(i64 %a) alwaysinline {
  %r = call i64 @llvm.abs(i64 %a, i1 false)
  ret i64 %r
}
define i32 @__nv_popc(i32 %a) alwaysinline {
  %r = call i32 @llvm.ctpop(i32 %a)
  ret i32 %r
}
define i32 @__nv_clz(i32 %a) alwaysinline {
  %r = call i32 @llvm.ctlz(i32 %a, i1 false)
  ret i32 %r
}
define i32 @__nv_brev(i32 %a) alwaysinline {
  %r = call i32 @llvm.bitreverse(i32 %a)
  ret i32 %r
}
define i32 @__nv_popcll(i64 %a) alwaysinline {
  %n = call i64 @llvm.ctpop(i64 %a)
  %r = trunc i64 %n to i32
  ret i32 %r
}
define i32 @__nv_clzll(i64 %a) alwaysinline {
  %n = call i64 @llvm.ctlz(i64 %a, i1 false)
  %r = trunc i64 %n to i32
  ret i32 %r
}
define i32 @__nv_ffs(i32 %a) alwaysinline {
  %negated = sub i32 0, %a
  %lowest = and i32 %a, %negated
  %zeros = call i32 @llvm.ctlz(i32 %lowest, i1 false)
  %r = sub i32 32, %zeros
  ret i32 %r
}

; ---- libdevice's casts and tests ----

define i32 @__nv_float_as_int(float %a) alwaysinline {
  %r = bitcast float %a to i32
  ret i32 %r
}
define i32 @__nv_float_as_uint(float %a) alwaysinline {
  %r = bitcast float %a to i32
  ret i32 %r
}
define float @__nv_int_as_float(i32 %a) alwaysinline {
  %r = bitcast i32 %a to float
  ret float %r
}
define float @__nv_uint_as_float(i32 %a) alwaysinline {
  %r = bitcast i32 %a to float
  ret float %r
}
define i64 @__nv_double_as_longlong(double %a) alwaysinline {
  %r = bitcast double %a to i64
  ret i64 %r
}
define double @__nv_longlong_as_double(i64 %a) alwaysinline {
  %r = bitcast i64 %a to double
  ret double %r
}
define i32 @__nv_isnanf(float %a) alwaysinline {
  %is = fcmp uno float %a, 0.0
  %r = zext i1 %is to i32
  ret i32 %r
}
define i32 @__nv_isnand(double %a) alwaysinline {
  %is = fcmp uno double %a, 0.0
  %r = zext i1 %is to i32
  ret i32 %r
}
define i32 @__nv_isinff(float %a) alwaysinline {
  %size = call float @llvm.fabs(float %a)
  %is = fcmp oeq float %size, 0x7FF0000000000000
  %r = zext i1 %is to i32
  ret i32 %r
}
define i32 @__nv_isinfd(double %a) alwaysinline {
  %size = call double @llvm.fabs(double %a)
  %is = fcmp oeq double %size, 0x7FF0000000000000
  %r = zext i1 %is to i32
  ret i32 %r
}
define i32 @__nv_finitef(float %a) alwaysinline {
  %size = call float @llvm.fabs(float %a)
  %is = fcmp olt float %size, 0x7FF0000000000000
  %r = zext i1 %is to i32
  ret i32 %r
}
define i32 @__nv_isfinited(double %a) alwaysinline {
  %size = call double @llvm.fabs(double %a)
  %is = fcmp olt double %size, 0x7FF0000000000000
  %r = zext i1 %is to i32
  ret i32 %r
}
define float @__nv_saturatef(float %a) alwaysinline {
  %r = call float @llvm.nvvm.saturate.f(float %a)
  ret float %r
}

; ---- pow with an integer exponent. libdevice's multiplies, and its error grows with the exponent ----

declare double @__nv_pow(double, double)
define double @__nv_powi(double %a, i32 %n) alwaysinline {
  %is.square = icmp eq i32 %n, 2
  br i1 %is.square, label %square, label %other
square:
  %product = fmul double %a, %a
  ret double %product
other:
  %power = sitofp i32 %n to double
  %r = call double @__nv_pow(double %a, double %power)
  ret double %r
}
define float @__nv_powif(float %a, i32 %n) alwaysinline {
  %wide = fpext float %a to double
  %power = call double @__nv_powi(double %wide, i32 %n)
  %r = fptrunc double %power to float
  ret float %r
}

; ---- Approximate math: CUDA's __expf and its kind, and OpenCL's native_ functions ----

define float @__nv_rsqrtf(float %a) alwaysinline {
  %r = call float @llvm.nvvm.rsqrt.approx.f(float %a)
  ret float %r
}
define float @__nv_fast_sinf(float %a) alwaysinline {
  %r = call float @llvm.nvvm.sin.approx.f(float %a)
  ret float %r
}
define float @__nv_fast_cosf(float %a) alwaysinline {
  %r = call float @llvm.nvvm.cos.approx.f(float %a)
  ret float %r
}
define float @__nv_fast_log2f(float %a) alwaysinline {
  %r = call float @llvm.nvvm.lg2.approx.f(float %a)
  ret float %r
}
define float @__nv_fast_fdividef(float %a, float %b) alwaysinline {
  %r = call float @llvm.nvvm.div.approx.f(float %a, float %b)
  ret float %r
}
define float @__nv_fast_expf(float %a) alwaysinline {
  %power = fmul float %a, 0x3FF7154760000000 ; log2(e)
  %r = call float @llvm.nvvm.ex2.approx(float %power)
  ret float %r
}
define float @__nv_fast_exp10f(float %a) alwaysinline {
  %power = fmul float %a, 0x400A934F00000000 ; log2(10)
  %r = call float @llvm.nvvm.ex2.approx(float %power)
  ret float %r
}
define float @__nv_fast_logf(float %a) alwaysinline {
  %bits = call float @__nv_fast_log2f(float %a)
  %r = fmul float %bits, 0x3FE62E4300000000 ; log(2)
  ret float %r
}
define float @__nv_fast_log10f(float %a) alwaysinline {
  %bits = call float @__nv_fast_log2f(float %a)
  %r = fmul float %bits, 0x3FD3441360000000 ; log10(2)
  ret float %r
}
define float @__nv_fast_tanf(float %a) alwaysinline {
  %sine = call float @__nv_fast_sinf(float %a)
  %cosine = call float @__nv_fast_cosf(float %a)
  %r = call float @__nv_fast_fdividef(float %sine, float %cosine)
  ret float %r
}
define float @__nv_fast_powf(float %a, float %b) alwaysinline {
  %bits = call float @__nv_fast_log2f(float %a)
  %power = fmul float %bits, %b
  %r = call float @llvm.nvvm.ex2.approx(float %power)
  ret float %r
}

; ---- C++'s new and delete, on the driver's heap ----

declare ptr @malloc(i64)
declare void @free(ptr)
define ptr @_Znwm(i64 %size) alwaysinline {
  %r = call ptr @malloc(i64 %size)
  ret ptr %r
}
define ptr @_Znam(i64 %size) alwaysinline {
  %r = call ptr @malloc(i64 %size)
  ret ptr %r
}
define void @_ZdlPv(ptr %block) alwaysinline {
  call void @free(ptr %block)
  ret void
}
define void @_ZdaPv(ptr %block) alwaysinline {
  call void @free(ptr %block)
  ret void
}
define void @_ZdlPvm(ptr %block, i64 %size) alwaysinline {
  call void @free(ptr %block)
  ret void
}
define void @_ZdaPvm(ptr %block, i64 %size) alwaysinline {
  call void @free(ptr %block)
  ret void
}
define void @__cxa_pure_virtual() {
  call void @llvm.trap()
  unreachable
}
