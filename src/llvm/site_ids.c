// A tag is !{"honecc.site", NAME, !{CHECKSUM, FILE, SYMBOL}}. A loop's stands among its properties.
//
// What goes into a checksum, and how sites are numbered, stands in users' recipes: keep both.
#include "llvm/site_ids.h"

#include "ir/site.h"
#include "util/memory.h"
#include "llvm/cfg.h"

#include <stdlib.h>

#define TAG "honecc.site"

// Until site_ids_attach_to_loops, each instruction has the tag of its innermost loop under this
// name.
#define IN_LOOP "honecc.loop"

enum { TAG_NAME = 1, TAG_OWNER };
enum { OWNER_CHECKSUM, OWNER_FILE, OWNER_SYMBOL };

static Hash checksum_of(LLVMValueRef function, const Cfg *flow, const char *file) {
    Hash hash = hash_text(hash_text(0, file), ir_name(function));
    EACH_INSTRUCTION (instruction, function) {
        if (ir_callee(instruction))
            hash = hash_text(hash, ir_name(ir_callee(instruction)));
        if (!LLVMIsATerminatorInst(instruction))
            continue;
        hash = hash_number(hash, LLVMGetNumSuccessors(instruction));
        for (unsigned i = 0; i < LLVMGetNumSuccessors(instruction); i++)
            hash = hash_number(hash, (uint64_t)cfg_index(flow, LLVMGetSuccessor(instruction, i)));
    }
    return hash;
}

static LLVMValueRef make_tag(LLVMContextRef context, LLVMValueRef owner, const char *kind,
                             int number) {
    char *name = number ? text_format("%s.%d", kind, number) : text_copy(kind);
    LLVMValueRef tag = ir_node(
        context, (LLVMValueRef[]){ir_string(context, TAG), ir_string(context, name), owner}, 3);
    free(name);
    return tag;
}

static LLVMValueRef tag_of(LLVMValueRef value) {
    LLVMValueRef loop = LLVMIsABranchInst(value) ? ir_attached(value, "llvm.loop") : NULL;
    for (int i = 1; i < ir_operand_count(loop); i++)
        if (ir_operand_starts(ir_operand(loop, i), 0, TAG))
            return ir_operand(loop, i);
    return ir_attached(value, TAG);
}

// LLVM heeds a loop's node only if every latch has the same one.
static void tag_loop(const Cfg *flow, const Block *header, LLVMValueRef tag) {
    LLVMValueRef node = ir_attached(flow->blocks[header->latches[0]].terminator, "llvm.loop");
    for (int i = 0; i < header->latch_count; i++) {
        LLVMValueRef latch = flow->blocks[header->latches[i]].terminator;
        if (!LLVMIsABranchInst(latch) || tag_of(latch) || ir_attached(latch, "llvm.loop") != node)
            return;
    }
    node = ir_loop_with(node, tag, TAG);
    for (int i = 0; i < header->latch_count; i++)
        ir_attach(flow->blocks[header->latches[i]].terminator, "llvm.loop", node);
}

static void tag_function(LLVMContextRef context, LLVMValueRef function, const char *file) {
    Cfg flow;
    cfg_read(function, &flow);
    char *checksum = text_format(HASH_FORMAT, checksum_of(function, &flow, file));
    LLVMValueRef owner =
        ir_node(context,
                (LLVMValueRef[]){ir_string(context, checksum), ir_string(context, file),
                                 ir_string(context, ir_name(function))},
                3);
    ir_attach(function, TAG, make_tag(context, owner, FUNCTION_SITE, 0));
    LLVMValueRef *loop_tags = (LLVMValueRef *)memory_new((size_t)flow.count, sizeof(LLVMValueRef));
    int *headers = cfg_innermost(&flow), calls = 0;
    for (int i = 0, loops = 0; i < flow.count; i++)
        if (flow.blocks[i].latch_count)
            loop_tags[i] = make_tag(context, owner, "loop", ++loops);
    EACH_INSTRUCTION (instruction, function) {
        if (ir_callee(instruction))
            ir_attach(instruction, TAG, make_tag(context, owner, "call", ++calls));
        if (headers[cfg_block_of(&flow, instruction)] >= 0)
            ir_attach(instruction, IN_LOOP, loop_tags[headers[cfg_block_of(&flow, instruction)]]);
    }
    free(headers);
    free((void *)loop_tags);
    free(checksum);
    cfg_release(&flow);
}

void site_ids_attach(Module *module, const char *file) {
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            tag_function(module->context, function, file);
}

static void settle_function(LLVMValueRef function) {
    Cfg flow;
    cfg_read(function, &flow);
    int *headers = cfg_innermost(&flow);
    EACH_INSTRUCTION (instruction, function) {
        LLVMValueRef tag = ir_attached(instruction, IN_LOOP);
        if (!tag)
            continue;
        ir_attach(instruction, IN_LOOP, NULL);
        if (headers[cfg_block_of(&flow, instruction)] >= 0)
            tag_loop(&flow, &flow.blocks[headers[cfg_block_of(&flow, instruction)]], tag);
    }
    free(headers);
    cfg_release(&flow);
}

void site_ids_attach_to_loops(Module *module) {
    EACH_FUNCTION (function, module->ir)
        settle_function(function);
}

Hash site_ids_read(LLVMValueRef value, char **name) {
    LLVMValueRef tag = tag_of(value);
    if (!tag)
        return 0;
    char *text = ir_operand_text(ir_operand(tag, TAG_OWNER), OWNER_CHECKSUM);
    Hash checksum = 0;
    hash_parse(text, &checksum);
    free(text);
    if (name && checksum)
        *name = ir_operand_text(tag, TAG_NAME);
    return checksum;
}

bool site_ids_have_function(const Module *module, Hash checksum) {
    EACH_FUNCTION (function, module->ir)
        if (site_ids_read(function, NULL) == checksum)
            return true;
    return false;
}

static char *place_of(LLVMValueRef value) {
    unsigned length = 0, line = LLVMGetDebugLocLine(value);
    const char *file = line ? LLVMGetDebugLocFilename(value, &length) : NULL;
    return file ? text_format("%.*s:%u", (int)length, file, line) : text_copy("-");
}

// `site` brings the figures, and this the names.
static void list(LLVMValueRef value, LLVMValueRef target, Site site, Buffer *listing) {
    site.checksum = site_ids_read(value, &site.name);
    if (!site.checksum)
        return;
    LLVMValueRef owner = ir_operand(tag_of(value), TAG_OWNER);
    site.file = ir_operand_text(owner, OWNER_FILE);
    site.symbol = ir_operand_text(owner, OWNER_SYMBOL);
    site.target = text_copy(target ? ir_name(target) : "-");
    site.place = place_of(value);
    site_print(&site, listing);
    site_release(&site);
}

// Clang gives a loop's latch the line where the loop begins.
static void list_loop(const Cfg *flow, int header, Hash piece, Buffer *listing) {
    bool *inside = cfg_loop(flow, header);
    Site site = {.piece = piece};
    for (int i = 0; i < flow->count; i++) {
        if (!inside[i])
            continue;
        site.work += flow->blocks[i].runs * flow->blocks[i].size;
        site.size += flow->blocks[i].size;
        site.outer |= i != header && flow->blocks[i].latch_count;
    }
    free(inside);
    const Block *block = &flow->blocks[header];
    list(flow->blocks[block->latches[0]].terminator, NULL, site, listing);
}

static void list_function(LLVMValueRef function, Hash piece, Buffer *listing) {
    Cfg flow;
    cfg_read(function, &flow);
    Site whole = {.piece = piece, .calls = flow.blocks[0].runs, .size = ir_size(function)};
    for (int i = 0; i < flow.count; i++) {
        whole.work += flow.blocks[i].runs * flow.blocks[i].size;
        if (flow.blocks[i].latch_count)
            list_loop(&flow, i, piece, listing);
    }
    list(function, function, whole, listing);
    EACH_INSTRUCTION (instruction, function) {
        LLVMValueRef callee = ir_callee(instruction);
        const Block *block = &flow.blocks[cfg_block_of(&flow, instruction)];
        if (callee)
            list(instruction, callee,
                 (Site){.piece = piece, .calls = block->runs, .size = ir_size(callee)}, listing);
    }
    cfg_release(&flow);
}

void site_ids_list(const Module *module, Hash piece, Buffer *listing) {
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            list_function(function, piece, listing);
}
