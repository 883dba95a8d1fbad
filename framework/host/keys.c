/* The keys of a pipeline file; see keys.h. */
#include "keys.h"

const Key pipeline_keys[] = {
    {"description", "text", "One line, for `--describe`."},
    {"inputs", "texts",
     "Files, relative to this one. `*`, `?` and `[]` are wildcards. Inputs on the command line "
     "replace them."},
    {"input_form", "text", "Says that the inputs are saved modules of this form."},
    {"output", "text", "Relative to this file. `-o` replaces it."},
    {"flags", "texts",
     "cc flags, which come before those after `--`. Paths in them are relative to the current "
     "directory."},
    {"target", "target",
     "A triple, or a map of `triple`, `cpu` and `features`. Usually left to the emitter."},
    {"params", "values", "Names with default values, used as `${name}`. `--set` replaces them."},
    {"matrix", "matrix", "Names with several values. The pipeline runs once for each combination."},
    {"sweep", "sweep", "The control and the limits for those runs."},
    {"stages", "steps", "The steps, in order. The only key that is required."},
    {0},
};

const Key step_keys[] = {
    {"use", "use",
     "A stage's name, a path to a plugin, a `.yaml` file, or a shipped pipeline's name. Paths are "
     "relative to this file. A list is a step for each item, and a param that is empty is no "
     "step."},
    {"id", "text",
     "A name for `--time` and `--dump-after`. The default is the stage's name, then `NAME-2`, "
     "`NAME-3`."},
    {"with", "values",
     "The stage's options, or the included pipeline's params. An empty value means the default."},
    {"verify", "boolean", "`true` verifies each module after the step."},
    {"validate", "validate",
     "`true`, or a map of the validator's options, proves that the step kept each function's "
     "meaning."},
    {"on_refuted", "on_refuted",
     "If it did not, `fail` (the default) exits with 3, and `revert` keeps the old function."},
    {"if_output", "texts",
     "One or more endings. The step runs only if the output's name has one of them."},
    {"when", "values",
     "A map of params to a value or a list of values. The step runs only if each has one of them."},
    {0},
};

const Key target_keys[] = {
    {"triple", "text", "LLVM's name for the target, such as `aarch64-linux-gnu`."},
    {"cpu", "text", "The processor to compile for."},
    {"features", "text", "Processor features to add or remove, such as `+avx2,-fma`."},
    {0},
};

const Key sweep_keys[] = {
    {"control", "values",
     "A map from axes to the control's labels. The default is each axis's first value."},
    {"programs", "texts",
     "The axes that choose the program, and any that change what it should print. Each program has "
     "its own control. The default is the axes that `inputs` uses."},
    {"timeout", "text",
     "For one variant's build: seconds, or like `5min` or `2h`. The default is `10min`, and "
     "`--timeout` replaces it."},
    {"memory", "text",
     "Resident memory of one build, or of one program: MiB, or like `4G`. The default is half of "
     "the machine's, and `--memory` replaces it."},
    {0},
};
