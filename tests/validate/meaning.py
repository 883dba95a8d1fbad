# RUN: %fresh && env PYTHONPATH=%S/Inputs %python %s
"""One small pair for each rule of the model. A body is written with `;` between its lines."""

from verdicts import check

PRELUDE = """
@g = global i32 0
@table = constant [4 x i8] [i8 3, i8 5, i8 7, i8 9]
declare void @f()
declare void @use(i32)
declare void @take(ptr)
declare i32 @peek(ptr) memory(read) nounwind willreturn
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @personality(...)
define i32 @three() { ret i32 3 }
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"""
N = "i32 (i32 noundef %x)"
P = "i32 (ptr noundef %p, ptr noundef %q)"
F = "float (float noundef %x)"
STORES = "store i32 1, ptr %p{}; store float 0.0, ptr %q{}; "
RELOAD = "%v = load i32, ptr %p{}; ret i32 %v"
LOOP = (
    "e:; br label %l; l:; %i = phi i32 [0, %e], [%j, %l]; %j = add i32 %i, 1; "
    "%c = icmp ult i32 %i, {}; br i1 %c, label %l, label %d; d:; "
)
SET = "call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 {}, i1 false); "
CALL = "call void @f(); "
HEAP = "%m = call ptr @malloc(i64 4); store i32 {}, ptr %m; "
INVOKE = (
    "invoke void @f() to label %a unwind label %b; a:; ret i32 0; "
    "b:; %l = landingpad {{ptr, i32}} cleanup; ret i32 {}"
)
UNWINDS = "i32 () personality ptr @personality"

CASES = [
    # Undef is picked afresh at each use, and freeze fixes it.
    ("refuted", "i8 (i8 %x)", "%r = mul i8 %x, 2; ret i8 %r", "%r = add i8 %x, %x; ret i8 %r"),
    ("proven", "i8 (i8 %x)", "%r = add i8 %x, %x; ret i8 %r", "%r = mul i8 %x, 2; ret i8 %r"),
    ("refuted", "i8 ()", "%r = freeze i8 undef; ret i8 %r", "ret i8 undef"),
    ("proven", N, "%r = add i32 %x, undef; ret i32 %r", "ret i32 7"),
    ("refuted", "i8 (i8 %x)", "%r = freeze i8 %x; ret i8 %r", "ret i8 %x"),
    ("proven", N, "%a = alloca i32; %v = load i32, ptr %a; ret i32 %v", "ret i32 %x"),
    # Floats.
    ("proven", F, "%r = fadd float %x, -0.0; ret float %r", "ret float %x"),
    ("refuted", F, "%r = fadd float %x, 0.0; ret float %r", "ret float %x"),
    ("proven", F, "%r = fadd nsz float %x, 0.0; ret float %r", "ret float %x"),
    ("refuted", F, "ret float %x", "%r = fmul float %x, 1.0; ret float %r"),
    ("unknown", F, "%r = fdiv arcp float %x, 3.0; ret float %r",
     "%r = fmul arcp float %x, 0x3FD5555560000000; ret float %r"),
    # Aliasing, and what rules it out.
    ("refuted", P, STORES.format("", "") + RELOAD.format(""), STORES.format("", "") + "ret i32 1"),
    ("proven", "i32 (ptr noalias %p, ptr %q)", STORES.format("", "") + RELOAD.format(""),
     STORES.format("", "") + "ret i32 1"),
    ("proven", P, STORES.format(", !tbaa !3", ", !tbaa !4") + RELOAD.format(", !tbaa !3"),
     STORES.format(", !tbaa !3", ", !tbaa !4") + "ret i32 1"),
    ("unknown", P, RELOAD.format(""), RELOAD.format(", !tbaa !3")),
    ("unknown", P, RELOAD.format(""), RELOAD.format(", !invariant.load !{}")),
    ("proven", P, SET.format(8) + RELOAD.format(""), SET.format(8) + "ret i32 16843009"),
    ("refuted", P, SET.format(8) + "ret i32 0", SET.format(7) + "ret i32 0"),
    ("refuted", N, "store i32 %x, ptr @g; ret i32 0", "ret i32 0"),
    ("refuted", P, "%v = load volatile i32, ptr %p; ret i32 0", "ret i32 0"),
    ("proven", "i8 (i64 noundef %i)",
     "%p = getelementptr i8, ptr @table, i64 %i; %v = load i8, ptr %p; ret i8 %v",
     "%t = trunc i64 %i to i8; %d = shl i8 %t, 1; %v = add i8 %d, 3; ret i8 %v"),
    ("proven", N, HEAP.format("%x") + "%v = load i32, ptr %m; call void @free(ptr %m); ret i32 %v",
     "ret i32 %x"),
    ("refuted", "ptr ()", HEAP.format(1) + "ret ptr %m", HEAP.format(2) + "ret ptr %m"),
    # A call may read, write, keep a pointer, or never come back.
    ("refuted", N, "store i32 1, ptr @g; " + CALL + "store i32 2, ptr @g; ret i32 0",
     CALL + "store i32 2, ptr @g; ret i32 0"),
    ("refuted", N, CALL + "%r = udiv i32 1, %x; ret i32 %r",
     "%r = udiv i32 1, %x; " + CALL + "ret i32 %r"),
    ("proven", N, "%r = udiv i32 1, %x; " + CALL + "ret i32 %r",
     CALL + "%r = udiv i32 1, %x; ret i32 %r"),
    ("refuted", N, CALL + "call void @use(i32 %x); ret i32 0",
     "call void @use(i32 %x); " + CALL + "ret i32 0"),
    ("refuted", N, "%p = alloca i32; call void @take(ptr %p); store i32 1, ptr %p; " + CALL
     + RELOAD.format(""),
     "%p = alloca i32; call void @take(ptr %p); store i32 1, ptr %p; " + CALL + "ret i32 1"),
    ("proven", N, "%p = alloca i32; store i32 1, ptr %p; " + CALL + RELOAD.format(""),
     CALL + "ret i32 1"),
    ("proven", P, "%a = call i32 @peek(ptr %p); %b = call i32 @peek(ptr %p); "
     "%r = sub i32 %a, %b; ret i32 %r", "ret i32 0"),
    ("refuted", UNWINDS, INVOKE.format(1), INVOKE.format(2)),
    ("proven", N, "%r = call i32 @three(); ret i32 %r", "ret i32 3"),
    ("refuted", N, "%r = call i32 @three(); ret i32 %r", "ret i32 4"),
    # Loops: proven only if every run ends, and tested past the unrolling.
    ("proven", N, LOOP.format(40) + "ret i32 %i", "ret i32 40"),
    ("bounded", N, LOOP.format("%x") + "ret i32 %i", "ret i32 %x"),
    ("refuted", N, LOOP.format("%x") + "ret i32 %i",
     "%r = call i32 @llvm.umin.i32(i32 %x, i32 20); ret i32 %r"),
    # Not modelled, so never proven.
    ("unknown", "i256 (i256 %x)", "ret i256 %x", "%r = udiv i256 %x, 1; ret i256 %r"),
    ("unknown", P, "%v = atomicrmw add ptr %p, i32 1 seq_cst; ret i32 %v",
     "%v = atomicrmw add ptr %p, i32 1 monotonic; ret i32 %v"),
]  # fmt: skip


def function(name, signature, body):
    result, rest = signature.split(" ", 1)
    return (
        f"define {result} @{name}{rest} {{\n"
        + body.replace("; ", "\n").replace(":;", ":")
        + "\n}\n"
    )


text = PRELUDE
for index, (_, signature, source, target) in enumerate(CASES):
    text += function(f"src{index}", signature, source) + function(f"tgt{index}", signature, target)
verdicts = check(text)
wrong = [(case, verdicts[str(i)]) for i, case in enumerate(CASES) if verdicts[str(i)][0] != case[0]]
assert not wrong, "\n".join(map(str, wrong))
assert check(text) == verdicts, "results must repeat"
