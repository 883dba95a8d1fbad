/* A plugin for gnat1, which has no C API. It writes the unit as dump.h describes, once every
 * function has its control-flow graph, and then ends the compiler. It decides nothing.
 *
 *     gnat1 -fplugin=mtlc_ada.so [-fplugin-arg-mtlc_ada-types] -o FILE ...
 *
 * writes FILE.dump. A path cannot be an argument, since GCC cuts those at each "=". */
#define INCLUDE_STRING
#define INCLUDE_VECTOR
// GCC's headers include nothing of their own, so their order matters.
// clang-format off
#include <gcc-plugin.h>
#include <plugin-version.h>
#include <target.h>
#include <tree.h>
#include <memmodel.h>
#include <rtl.h>
#include <tm_p.h>
#include <basic-block.h>
#include <internal-fn.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <cgraph.h>
#include <builtins.h>
#include <calls.h>
#include <diagnostic-core.h>
#include <except.h>
#include <explow.h>
#include <fold-const.h>
#include <langhooks.h>
#include <stringpool.h>
#include <attribs.h>
#include <alloc-pool.h>
#include <symbol-summary.h>
#include <symtab-thunks.h>
#include <tree-cfg.h>
#include <tree-eh.h>
// clang-format on

#include "dump.h"

int plugin_is_GPL_compatible;

namespace {

using Id = uint32_t;
using Ids = std::vector<Id>;

struct Dump {
    bool all_types = false;
    std::vector<DumpNode> nodes{2};
    Ids operands;
    std::string texts{'\0'};
    hash_map<const void *, Id> known, known_texts, signatures;
};
Dump *dump;

Id add_tree(tree t);

Id add_bytes(const char *bytes, size_t size) {
    Id id = dump->texts.size();
    dump->texts.append(bytes, size).push_back('\0');
    return id;
}

/* GCC keeps one copy of each name, so its address will do as a key. */
Id add_text(const char *text) {
    if (!text)
        return 0;
    Id &id = dump->known_texts.get_or_insert(text);
    return id ? id : id = add_bytes(text, strlen(text));
}

Id reserve() {
    dump->nodes.emplace_back();
    return dump->nodes.size() - 1;
}

Id finish(Id id, DumpNode node, const Ids &operands) {
    node.first = dump->operands.size();
    node.count = operands.size();
    dump->operands.insert(dump->operands.end(), operands.begin(), operands.end());
    dump->nodes[id] = node;
    return id;
}

DumpNode start(DumpKind kind, location_t location = UNKNOWN_LOCATION, int64_t value = 0,
               int64_t size = 0) {
    DumpNode node = {};
    node.kind = kind;
    node.value = value;
    node.size = size;
    if (LOCATION_LOCUS(location) > BUILTINS_LOCATION) {
        expanded_location where = expand_location(location);
        node.file = add_text(where.file);
        node.line = where.line;
        node.column = where.column;
    }
    return node;
}

Id add(const DumpNode &node, const Ids &operands = {}) {
    return finish(reserve(), node, operands);
}

uint32_t flag(bool holds, DumpFlag bit) {
    return holds ? bit : 0;
}

int64_t constant(tree t) {
    return t && tree_fits_shwi_p(t) && !TREE_OVERFLOW(t) ? tree_to_shwi(t) : -1;
}

Id add_name(tree name) {
    if (name && DECL_P(name))
        name = DECL_NAME(name);
    return name ? add_text(IDENTIFIER_POINTER(name)) : 0;
}

DumpKind kind_of(tree_code code) {
    switch (code) {
#define DUMP_CASE(code)                                                                            \
    case code:                                                                                     \
        return NODE_##code;
        DUMP_TREE_CODES(DUMP_CASE)
    default:
        return NODE_UNKNOWN;
    }
}

DumpNode start_expression(tree_code code, tree type) {
    DumpNode node = start(kind_of(code));
    node.type = add_tree(type);
    if (node.kind == NODE_UNKNOWN)
        node.name = add_text(get_tree_code_name(code));
    return node;
}

/* ---- The calling convention, as the target's own hooks give it ------------------------------ */

Id add_register(rtx reg, int64_t byte) {
    DumpNode node = start(NODE_REGISTER, UNKNOWN_LOCATION, byte * BITS_PER_UNIT,
                          GET_MODE_BITSIZE(GET_MODE(reg)).to_constant());
    node.flags = flag(!GENERAL_REGNO_P(REGNO(reg)), IS_FLOATING);
    return add(node);
}

Id add_passing(tree type, rtx where, bool by_reference) {
    Ids registers;
    if (where && REG_P(where))
        registers.push_back(add_register(where, 0));
    for (int i = 0; where && GET_CODE(where) == PARALLEL && i < XVECLEN(where, 0); i++) {
        rtx piece = XVECEXP(where, 0, i);
        registers.push_back(add_register(XEXP(piece, 0), INTVAL(XEXP(piece, 1))));
    }
    DumpNode node = start(NODE_PASSING);
    node.type = add_tree(type);
    node.flags = flag(by_reference, IS_BY_REFERENCE);
    return add(node, registers);
}

Id add_signature(tree type) {
    if (Id *known = dump->signatures.get(type))
        return *known;
    CUMULATIVE_ARGS used;
    INIT_CUMULATIVE_ARGS(used, type, NULL_RTX, NULL_TREE, 0);
    auto take = [&](tree parameter) {
        function_arg_info argument(parameter, true);
        bool by_reference = apply_pass_by_reference_rules(&used, argument);
        rtx where = targetm.calls.function_arg(pack_cumulative_args(&used), argument);
        targetm.calls.function_arg_advance(pack_cumulative_args(&used), argument);
        return add_passing(parameter, where, by_reference);
    };
    tree result = TREE_TYPE(type);
    bool in_memory = aggregate_value_p(result, type);
    if (in_memory)
        take(ptr_type_node);
    rtx where = in_memory || VOID_TYPE_P(result)
                    ? NULL_RTX
                    : hard_function_value(result, NULL_TREE, type, false);
    Ids passings = {add_passing(result, where, in_memory)};
    for (tree at = TYPE_ARG_TYPES(type); at && !VOID_TYPE_P(TREE_VALUE(at)); at = TREE_CHAIN(at))
        passings.push_back(take(TREE_VALUE(at)));
    DumpNode node = start(NODE_SIGNATURE);
    node.flags = flag(stdarg_p(type) || !prototype_p(type), IS_VARIADIC);
    Id id = add(node, passings);
    dump->signatures.put(type, id);
    return id;
}

/* ---- Trees ---------------------------------------------------------------------------------- */

Id add_constant(Id id, tree t, Id name = 0) {
    DumpNode node = start_expression(TREE_CODE(t), TREE_TYPE(t));
    int64_t bits[2] = {};
    if (TREE_CODE(t) == INTEGER_CST)
        for (int i = 0; i < 2; i++)
            bits[i] = wi::to_widest(t).elt(i);
    else
        native_encode_expr(t, reinterpret_cast<unsigned char *>(bits), sizeof(bits));
    node.name = name;
    node.value = bits[0];
    node.size = bits[1];
    return finish(id, node, {});
}

Id add_type(Id id, tree t) {
    DumpNode node = start_expression(TREE_CODE(t), NULL_TREE);
    Ids operands;
    node.name = node.name ? node.name : add_name(TYPE_NAME(t));
    node.size = constant(TYPE_SIZE(t));
    node.align = TYPE_ALIGN_UNIT(t);
    if (INTEGRAL_TYPE_P(t) || POINTER_TYPE_P(t) || SCALAR_FLOAT_TYPE_P(t)) {
        node.value = TYPE_PRECISION(t);
        node.flags = flag(TYPE_UNSIGNED(t), IS_UNSIGNED) |
                     flag(INTEGRAL_TYPE_P(t) && !TYPE_OVERFLOW_UNDEFINED(t), IS_WRAPPING);
    }
    if (AGGREGATE_TYPE_P(t))
        node.flags = flag(TYPE_REVERSE_STORAGE_ORDER(t), IS_REVERSED);
    if (!FUNC_OR_METHOD_TYPE_P(t) && !INTEGRAL_TYPE_P(t) && (!POINTER_TYPE_P(t) || dump->all_types))
        node.type = add_tree(TREE_TYPE(t));
    if (TREE_CODE(t) == ARRAY_TYPE && TYPE_DOMAIN(t)) {
        tree low = TYPE_MIN_VALUE(TYPE_DOMAIN(t));
        node.value = low && TREE_CODE(low) == INTEGER_CST ? int64_t(TREE_INT_CST_LOW(low)) : 0;
    }
    if (RECORD_OR_UNION_TYPE_P(t))
        for (tree field = TYPE_FIELDS(t); field; field = DECL_CHAIN(field))
            if (TREE_CODE(field) == FIELD_DECL)
                operands.push_back(add_tree(field));
    if (TREE_CODE(t) == ENUMERAL_TYPE && dump->all_types)
        for (tree at = TYPE_VALUES(t); at; at = TREE_CHAIN(at)) {
            tree value = DECL_P(TREE_VALUE(at)) ? DECL_INITIAL(TREE_VALUE(at)) : TREE_VALUE(at);
            operands.push_back(add_constant(reserve(), value, add_name(TREE_PURPOSE(at))));
        }
    tree low = NULL_TREE, high = NULL_TREE;
    if (INTEGRAL_TYPE_P(t) && operands.empty() && dump->all_types)
        lang_hooks.types.get_subrange_bounds(t, &low, &high);
    if (TREE_CODE(t) == BOOLEAN_TYPE && dump->all_types)
        low = boolean_false_node, high = boolean_true_node;
    if (low && high && TREE_CODE(low) == INTEGER_CST && TREE_CODE(high) == INTEGER_CST)
        operands = {add_tree(low), add_tree(high)};
    return finish(id, node, operands);
}

uint32_t function_flags(tree t) {
    int effects = flags_from_decl_or_type(t);
    return flag(effects & ECF_NORETURN, IS_NO_RETURN) | flag(effects & ECF_NOTHROW, IS_NO_THROW) |
           flag(effects & ECF_RETURNS_TWICE, IS_RETURNS_TWICE) |
           flag(lookup_attribute("noinline", DECL_ATTRIBUTES(t)), IS_NEVER_INLINED) |
           flag(DECL_DISREGARD_INLINE_LIMITS(t), IS_ALWAYS_INLINED) |
           flag(DECL_DECLARED_INLINE_P(t), IS_INLINE) | flag(fndecl_built_in_p(t), IS_BUILTIN) |
           flag(DECL_STATIC_CONSTRUCTOR(t), IS_CONSTRUCTOR) |
           flag(DECL_STATIC_DESTRUCTOR(t), IS_DESTRUCTOR);
}

/* The body or the initial value is filled in later, so that the recursion stays shallow. */
Ids describe_symbol(DumpNode &node, tree t) {
    bool is_function = TREE_CODE(t) == FUNCTION_DECL;
    symtab_node *symbol = symtab_node::get(t);
    node.flags |= IS_STATIC | flag(TREE_PUBLIC(t), IS_PUBLIC) | flag(DECL_WEAK(t), IS_WEAK) |
                  flag(DECL_EXTERNAL(t), IS_EXTERNAL) | flag(DECL_PRESERVE_P(t), IS_KEPT) |
                  flag(symbol && symbol->address_taken, IS_ADDRESS_TAKEN) |
                  (is_function ? function_flags(t) : flag(DECL_THREAD_LOCAL_P(t), IS_THREAD_LOCAL));
    const char *section = DECL_SECTION_NAME(t);
    return {add_tree(DECL_ASSEMBLER_NAME(t)), 0, section ? add_tree(get_identifier(section)) : 0,
            is_function ? add_signature(TREE_TYPE(t)) : 0};
}

Id add_declaration(Id id, tree t) {
    tree_code code = TREE_CODE(t);
    DumpNode node = start(kind_of(code), DECL_SOURCE_LOCATION(t));
    Ids operands;
    node.type = add_tree(TREE_TYPE(t));
    node.name = add_name(t);
    node.size = constant(DECL_SIZE(t));
    node.align = DECL_ALIGN_UNIT(t);
    node.flags = flag(TREE_THIS_VOLATILE(t), IS_VOLATILE) | flag(TREE_READONLY(t), IS_READ_ONLY) |
                 flag(DECL_ARTIFICIAL(t), IS_ARTIFICIAL) |
                 flag(code == RESULT_DECL && DECL_BY_REFERENCE(t), IS_BY_REFERENCE);
    if (code == FIELD_DECL) {
        node.value = constant(DECL_FIELD_OFFSET(t)) < 0 ? -1 : int_bit_position(t);
        operands = {add_tree(DECL_CONTEXT(t))};
    } else if (code == CONST_DECL) {
        operands = {add_tree(DECL_INITIAL(t))};
    } else if (code == FUNCTION_DECL || (code == VAR_DECL && is_global_var(t))) {
        operands = describe_symbol(node, t);
    }
    return finish(id, node, operands);
}

Id add_expression(Id id, tree t) {
    tree_code code = TREE_CODE(t);
    DumpNode node = start_expression(code, code == IDENTIFIER_NODE ? NULL_TREE : TREE_TYPE(t));
    Ids operands;
    if (code == IDENTIFIER_NODE) {
        node.name = add_name(t);
    } else if (code == STRING_CST) {
        node.value = TREE_STRING_LENGTH(t);
        node.name = add_bytes(TREE_STRING_POINTER(t), node.value);
    } else if (code == COMPLEX_CST) {
        operands = {add_tree(TREE_REALPART(t)), add_tree(TREE_IMAGPART(t))};
    } else if (code == CONSTRUCTOR) {
        node.flags = flag(TREE_CLOBBER_P(t), IS_CLOBBER);
        for (const constructor_elt &element : CONSTRUCTOR_ELTS(t))
            operands.insert(operands.end(), {add_tree(element.index), add_tree(element.value)});
    } else if (code == COMPONENT_REF) {
        node.value = constant(DECL_FIELD_BIT_OFFSET(TREE_OPERAND(t, 1)));
        operands = {add_tree(TREE_OPERAND(t, 0)), add_tree(TREE_OPERAND(t, 1)),
                    add_tree(component_ref_field_offset(t))};
    } else if (code == ARRAY_REF || code == ARRAY_RANGE_REF) {
        operands = {add_tree(TREE_OPERAND(t, 0)), add_tree(TREE_OPERAND(t, 1)),
                    add_tree(array_ref_low_bound(t)), add_tree(array_ref_element_size(t))};
    } else if (EXPR_P(t) && node.kind != NODE_UNKNOWN) {
        for (int i = 0; i < TREE_OPERAND_LENGTH(t); i++)
            operands.push_back(add_tree(TREE_OPERAND(t, i)));
    }
    if (REFERENCE_CLASS_P(t)) {
        node.align = get_object_alignment(t) / BITS_PER_UNIT;
        node.flags = flag(TREE_THIS_VOLATILE(t), IS_VOLATILE) |
                     flag(reverse_storage_order_for_component_p(t) ||
                              (code == MEM_REF && REF_REVERSE_STORAGE_ORDER(t)),
                          IS_REVERSED);
    }
    return finish(id, node, operands);
}

/* One of several spellings stands for all. */
tree canonical(tree t) {
    if (TREE_CODE(t) == SSA_NAME && SSA_NAME_IS_DEFAULT_DEF(t))
        return SSA_NAME_VAR(t);
    bool has_symbol = TREE_CODE(t) == FUNCTION_DECL || (VAR_P(t) && is_global_var(t));
    symtab_node *symbol = has_symbol ? symtab_node::get(t) : nullptr;
    return symbol && symbol->alias && symbol->analyzed ? symbol->ultimate_alias_target()->decl : t;
}

Id add_tree(tree t) {
    if (!t)
        return 0;
    t = canonical(t);
    if (Id *known = dump->known.get(t))
        return *known;
    Id id = reserve();
    dump->known.put(t, id);
    if (TYPE_P(t))
        return add_type(id, t);
    if (DECL_P(t))
        return add_declaration(id, t);
    if (TREE_CODE(t) == INTEGER_CST || TREE_CODE(t) == REAL_CST)
        return add_constant(id, t);
    return add_expression(id, t);
}

/* ---- Statements ----------------------------------------------------------------------------- */

int block_of(tree label) {
    return label_to_block(cfun, label)->index;
}

Id add_goto(edge to, location_t location) {
    return add(start(NODE_GOTO, location, to->dest->index));
}

Id add_caught(tree type) {
    return add_tree(lookup_type_for_runtime(type));
}

Id add_pad(gimple *statement) {
    int number = lookup_stmt_eh_lp(statement);
    if (number <= 0)
        return 0;
    eh_landing_pad pad = get_eh_landing_pad_from_number(number);
    if (Id *known = dump->known.get(pad))
        return *known;
    DumpNode node =
        start(NODE_PAD, UNKNOWN_LOCATION, block_of(pad->post_landing_pad), pad->region->index);
    Ids caught;
    for (eh_region region = pad->region; region; region = region->outer) {
        node.flags |= flag(region->type != ERT_TRY, IS_CLEANUP);
        for (eh_catch handler = region->type == ERT_TRY ? region->u.eh_try.first_catch : nullptr;
             handler; handler = handler->next_catch) {
            node.flags |= flag(!handler->type_list, IS_CLEANUP);
            for (tree type = handler->type_list; type; type = TREE_CHAIN(type))
                caught.push_back(add_caught(TREE_VALUE(type)));
        }
    }
    Id id = add(node, caught);
    dump->known.put(pad, id);
    return id;
}

Id add_operation(tree_code code, tree type, gimple *statement, unsigned first, unsigned count) {
    Ids operands;
    for (unsigned i = first; i < first + count; i++)
        operands.push_back(add_tree(gimple_op(statement, i)));
    return add(start_expression(code, type), operands);
}

Id add_call(gcall *call) {
    DumpNode node = start(NODE_CALL, gimple_location(call));
    bool internal = gimple_call_internal_p(call);
    Ids operands = {add_pad(call), add_tree(gimple_call_lhs(call)), add_tree(gimple_call_fn(call)),
                    add_tree(gimple_call_chain(call)),
                    internal ? 0 : add_signature(gimple_call_fntype(call))};
    for (unsigned i = 0; i < gimple_call_num_args(call); i++)
        operands.push_back(add_tree(gimple_call_arg(call, i)));
    node.name = internal ? add_text(internal_fn_name(gimple_call_internal_fn(call))) : 0;
    node.flags = flag(gimple_call_by_descriptor_p(call), IS_BY_DESCRIPTOR) |
                 flag(gimple_call_return_slot_opt_p(call), IS_IN_PLACE);
    return add(node, operands);
}

Id add_assembly(gasm *assembly) {
    auto add_operands = [&](unsigned count, tree (*get)(const gasm *, unsigned)) {
        Ids list;
        for (unsigned i = 0; i < count; i++) {
            tree operand = get(assembly, i), constraint = TREE_PURPOSE(operand);
            DumpNode node = start(NODE_OPERAND);
            node.name =
                add_text(TREE_STRING_POINTER(TREE_VALUE(constraint ? constraint : operand)));
            list.push_back(add(node, {constraint ? add_tree(TREE_VALUE(operand)) : 0}));
        }
        return add(start(NODE_LIST), list);
    };
    DumpNode node = start(NODE_ASSEMBLY, gimple_location(assembly));
    node.name = add_text(gimple_asm_string(assembly));
    node.flags = flag(gimple_asm_volatile_p(assembly), IS_VOLATILE) |
                 flag(gimple_asm_input_p(assembly), IS_VERBATIM);
    return add(node, {add_operands(gimple_asm_noutputs(assembly), gimple_asm_output_op),
                      add_operands(gimple_asm_ninputs(assembly), gimple_asm_input_op),
                      add_operands(gimple_asm_nclobbers(assembly), gimple_asm_clobber_op)});
}

Id add_switch(gswitch *choice) {
    Ids operands = {add_tree(gimple_switch_index(choice))};
    for (unsigned i = 0; i < gimple_switch_num_labels(choice); i++) {
        tree label = gimple_switch_label(choice, i);
        operands.push_back(add(start(NODE_CASE, UNKNOWN_LOCATION, block_of(CASE_LABEL(label))),
                               {add_tree(CASE_LOW(label)), add_tree(CASE_HIGH(label))}));
    }
    return add(start(NODE_SWITCH, gimple_location(choice)), operands);
}

void add_dispatch(Ids &list, int region) {
    for (eh_catch handler = get_eh_region_from_number(region)->u.eh_try.first_catch; handler;
         handler = handler->next_catch) {
        int block = block_of(handler->label);
        if (!handler->type_list)
            list.push_back(add(start(NODE_GOTO, UNKNOWN_LOCATION, block)));
        for (tree type = handler->type_list; type; type = TREE_CHAIN(type))
            list.push_back(add(start(NODE_CATCH, UNKNOWN_LOCATION, block, region),
                               {add_caught(TREE_VALUE(type))}));
    }
}

void add_statement(Ids &list, gimple *statement) {
    location_t location = gimple_location(statement);
    edge yes = nullptr, no = nullptr;
    switch (gimple_code(statement)) {
    case GIMPLE_ASSIGN: {
        tree target = gimple_assign_lhs(statement);
        Id value = gimple_assign_single_p(statement)
                       ? add_tree(gimple_assign_rhs1(statement))
                       : add_operation(gimple_assign_rhs_code(statement), TREE_TYPE(target),
                                       statement, 1, gimple_num_ops(statement) - 1);
        return list.push_back(
            add(start(NODE_ASSIGN, location), {add_pad(statement), add_tree(target), value}));
    }
    case GIMPLE_CALL:
        return list.push_back(add_call(as_a<gcall *>(statement)));
    case GIMPLE_ASM:
        return list.push_back(add_assembly(as_a<gasm *>(statement)));
    case GIMPLE_COND:
        extract_true_false_edges_from_block(gimple_bb(statement), &yes, &no);
        return list.push_back(
            add(start(NODE_IF, location),
                {add_operation(gimple_cond_code(statement), boolean_type_node, statement, 0, 2),
                 add_goto(yes, location), add_goto(no, location)}));
    case GIMPLE_SWITCH:
        return list.push_back(add_switch(as_a<gswitch *>(statement)));
    case GIMPLE_RETURN:
        return list.push_back(add(start(NODE_RETURN, location),
                                  {add_tree(gimple_return_retval(as_a<greturn *>(statement)))}));
    case GIMPLE_EH_DISPATCH:
        return add_dispatch(list, gimple_eh_dispatch_region(as_a<geh_dispatch *>(statement)));
    case GIMPLE_RESX:
        return list.push_back(
            add(start(NODE_RESUME, location, 0, gimple_resx_region(as_a<gresx *>(statement))),
                {add_pad(statement)}));
    case GIMPLE_LABEL:
    case GIMPLE_DEBUG:
    case GIMPLE_NOP:
    case GIMPLE_PREDICT:
        return;
    default:
        DumpNode node = start(NODE_UNKNOWN, location);
        node.name = add_text(gimple_code_name[gimple_code(statement)]);
        return list.push_back(add(node));
    }
}

Id add_block(basic_block block) {
    Ids list;
    if (block != ENTRY_BLOCK_PTR_FOR_FN(cfun))
        for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
            add_statement(list, gsi_stmt(at));
    if (edge next = find_fallthru_edge(block->succs))
        list.push_back(add_goto(next, next->goto_locus));
    return add(start(NODE_BLOCK, UNKNOWN_LOCATION, block->index), list);
}

Id add_body(tree function) {
    push_cfun(DECL_STRUCT_FUNCTION(function));
    Ids parameters, blocks;
    for (tree parameter = DECL_ARGUMENTS(function); parameter; parameter = DECL_CHAIN(parameter))
        parameters.push_back(add_tree(parameter));
    for (basic_block block = ENTRY_BLOCK_PTR_FOR_FN(cfun); block->next_bb; block = block->next_bb)
        blocks.push_back(add_block(block));
    Id id = add(start(NODE_BODY, cfun->function_end_locus, last_basic_block_for_fn(cfun)),
                {add_tree(DECL_RESULT(function)), add_tree(cfun->static_chain_decl),
                 add(start(NODE_LIST), parameters), add(start(NODE_LIST), blocks)});
    pop_cfun();
    return id;
}

Id add_definition(tree declaration, Id definition) {
    Id id = add_tree(declaration);
    dump->operands[dump->nodes[id].first + 1] = definition;
    return id;
}

void write_unit(void *, void *) {
    cgraph_node *function = nullptr;
    varpool_node *variable = nullptr;
    FOR_EACH_DEFINED_FUNCTION(function)
    if (function->thunk)
        expand_thunk(function, false, true);

    /* The hooks for the calling convention need a current function. */
    push_struct_function(NULL_TREE);
    Ids symbols;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(function)
    symbols.push_back(add_definition(function->decl, add_body(function->decl)));
    FOR_EACH_DEFINED_VARIABLE(variable)
    if (!variable->alias && !DECL_EXTERNAL(variable->decl))
        symbols.push_back(add_definition(variable->decl, add_tree(DECL_INITIAL(variable->decl))));
    finish(1, start(NODE_UNIT), symbols);

    DumpHeader header = {Id(dump->nodes.size()), Id(dump->operands.size()), Id(dump->texts.size()),
                         0};
    const char *path = concat(asm_file_name, ".dump", nullptr);
    FILE *file = fopen(path, "wb");
    auto put = [&](const void *data, size_t size) { return fwrite(data, 1, size, file) == size; };
    if (!file || !put(&header, sizeof(header)) ||
        !put(dump->nodes.data(), header.nodes * sizeof(DumpNode)) ||
        !put(dump->operands.data(), header.operands * sizeof(Id)) ||
        !put(dump->texts.data(), header.texts) || fclose(file) != 0)
        error("cannot write %s: %m", path);
    fflush(nullptr);
    _exit(seen_error() ? 1 : 0);
}

} // namespace

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version) {
    /* Debian's updates of one release keep its data structures, but change its configuration. */
    if (strcmp(version->basever, gcc_version.basever) != 0) {
        error("mtlc was built for GCC %s, but this is GCC %s; build mtlc again",
              gcc_version.basever, version->basever);
        return 1;
    }
    dump = new Dump;
    dump->all_types = plugin->argc > 0;
    register_callback(plugin->base_name, PLUGIN_ALL_IPA_PASSES_START, write_unit, nullptr);
    return 0;
}
