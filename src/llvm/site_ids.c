// An ID is !{"honecc.site", NAME, !{CHECKSUM, FILE, SYMBOL}}. A loop's ID is one of its properties.
//
// Users' recipes hold the checksums and the numbers of sites, so neither may be computed
// differently.
#include "llvm/site_ids.h"

#include "ir/site.h"
#include "util/memory.h"
#include "llvm/cfg.h"

#include <stdlib.h>

#define SITE_ID "honecc.site"

// Until site_ids_attach_to_loops, each instruction has the ID of its innermost loop under this
// name.
#define IN_LOOP "honecc.loop"

enum { ID_NAME = 1, ID_OWNER };
enum { OWNER_CHECKSUM, OWNER_FILE, OWNER_SYMBOL };

static Hash checksum_of(LLVMValueRef function, const Cfg *cfg, const char *file) {
    Hash hash = hash_text(hash_text(0, file), ir_name(function));
    EACH_INSTRUCTION (instruction, function) {
        if (ir_callee(instruction))
            hash = hash_text(hash, ir_name(ir_callee(instruction)));
        if (!LLVMIsATerminatorInst(instruction))
            continue;
        hash = hash_number(hash, LLVMGetNumSuccessors(instruction));
        for (unsigned i = 0; i < LLVMGetNumSuccessors(instruction); i++)
            hash = hash_number(hash, (uint64_t)cfg_index(cfg, LLVMGetSuccessor(instruction, i)));
    }
    return hash;
}

static LLVMValueRef make_id(LLVMContextRef context, LLVMValueRef owner, const char *kind,
                            int number) {
    char *name = number ? text_format("%s.%d", kind, number) : text_copy(kind);
    LLVMValueRef id = ir_node(
        context, (LLVMValueRef[]){ir_string(context, SITE_ID), ir_string(context, name), owner}, 3);
    free(name);
    return id;
}

static LLVMValueRef id_of(LLVMValueRef value) {
    LLVMValueRef loop = LLVMIsABranchInst(value) ? ir_attached(value, "llvm.loop") : NULL;
    for (int i = 1; i < ir_operand_count(loop); i++)
        if (ir_operand_starts(ir_operand(loop, i), 0, SITE_ID))
            return ir_operand(loop, i);
    return ir_attached(value, SITE_ID);
}

// LLVM heeds a loop's node only if every latch has the same one.
static void attach_to_loop(const Cfg *cfg, const CfgBlock *header, LLVMValueRef id) {
    LLVMValueRef node = ir_attached(cfg->blocks[header->latches[0]].terminator, "llvm.loop");
    for (int i = 0; i < header->latch_count; i++) {
        LLVMValueRef latch = cfg->blocks[header->latches[i]].terminator;
        if (!LLVMIsABranchInst(latch) || id_of(latch) || ir_attached(latch, "llvm.loop") != node)
            return;
    }
    node = ir_loop_with(node, id, SITE_ID);
    for (int i = 0; i < header->latch_count; i++)
        ir_attach(cfg->blocks[header->latches[i]].terminator, "llvm.loop", node);
}

static void attach_to_function(LLVMContextRef context, LLVMValueRef function, const char *file) {
    Cfg cfg;
    cfg_read(function, &cfg);
    char *checksum = text_format(HASH_FORMAT, checksum_of(function, &cfg, file));
    LLVMValueRef owner =
        ir_node(context,
                (LLVMValueRef[]){ir_string(context, checksum), ir_string(context, file),
                                 ir_string(context, ir_name(function))},
                3);
    ir_attach(function, SITE_ID, make_id(context, owner, FUNCTION_SITE, 0));
    LLVMValueRef *loop_ids = (LLVMValueRef *)memory_new((size_t)cfg.count, sizeof(LLVMValueRef));
    int *headers = cfg_innermost(&cfg), calls = 0;
    for (int i = 0, loops = 0; i < cfg.count; i++)
        if (cfg.blocks[i].latch_count)
            loop_ids[i] = make_id(context, owner, "loop", ++loops);
    EACH_INSTRUCTION (instruction, function) {
        if (ir_callee(instruction))
            ir_attach(instruction, SITE_ID, make_id(context, owner, "call", ++calls));
        int header = headers[cfg_block_of(&cfg, instruction)];
        if (header >= 0)
            ir_attach(instruction, IN_LOOP, loop_ids[header]);
    }
    free(headers);
    free((void *)loop_ids);
    free(checksum);
    cfg_release(&cfg);
}

void site_ids_attach(Module *module, const char *file) {
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            attach_to_function(module->context, function, file);
}

static void move_loop_ids(LLVMValueRef function) {
    Cfg cfg;
    cfg_read(function, &cfg);
    int *headers = cfg_innermost(&cfg);
    EACH_INSTRUCTION (instruction, function) {
        LLVMValueRef id = ir_attached(instruction, IN_LOOP);
        if (!id)
            continue;
        ir_attach(instruction, IN_LOOP, NULL);
        int header = headers[cfg_block_of(&cfg, instruction)];
        if (header >= 0)
            attach_to_loop(&cfg, &cfg.blocks[header], id);
    }
    free(headers);
    cfg_release(&cfg);
}

void site_ids_attach_to_loops(Module *module) {
    EACH_FUNCTION (function, module->ir)
        move_loop_ids(function);
}

Hash site_ids_read(LLVMValueRef value, char **name) {
    LLVMValueRef id = id_of(value);
    if (!id)
        return 0;
    char *text = ir_operand_text(ir_operand(id, ID_OWNER), OWNER_CHECKSUM);
    Hash checksum = 0;
    hash_parse(text, &checksum);
    free(text);
    if (name && checksum)
        *name = ir_operand_text(id, ID_NAME);
    return checksum;
}

bool site_ids_have_function(const Module *module, Hash checksum) {
    EACH_FUNCTION (function, module->ir)
        if (site_ids_read(function, NULL) == checksum)
            return true;
    return false;
}

static char *location_of(LLVMValueRef value) {
    unsigned length = 0, line = LLVMGetDebugLocLine(value);
    const char *file = line ? LLVMGetDebugLocFilename(value, &length) : NULL;
    return file ? text_format("%.*s:%u", (int)length, file, line) : text_copy("-");
}

// The caller sets the figures in `site`, and this function fills in the names.
static void list_site(LLVMValueRef value, LLVMValueRef target, Site site, Buffer *listing) {
    site.checksum = site_ids_read(value, &site.name);
    if (!site.checksum)
        return;
    LLVMValueRef owner = ir_operand(id_of(value), ID_OWNER);
    site.file = ir_operand_text(owner, OWNER_FILE);
    site.symbol = ir_operand_text(owner, OWNER_SYMBOL);
    site.target = text_copy(target ? ir_name(target) : "-");
    site.place = location_of(value);
    site_print(&site, listing);
    site_release(&site);
}

// Clang gives a loop's latch the line where the loop begins.
static void list_loop(const Cfg *cfg, int header, Hash partition, Buffer *listing) {
    bool *inside = cfg_loop(cfg, header);
    Site site = {.partition = partition};
    for (int i = 0; i < cfg->count; i++) {
        if (!inside[i])
            continue;
        site.work += cfg->blocks[i].runs * cfg->blocks[i].size;
        site.size += cfg->blocks[i].size;
        site.outer |= i != header && cfg->blocks[i].latch_count;
    }
    free(inside);
    const CfgBlock *block = &cfg->blocks[header];
    site.calls = block->entries;
    site.iterations = block->runs;
    list_site(cfg->blocks[block->latches[0]].terminator, NULL, site, listing);
}

static bool is_kept(LLVMValueRef function) {
    EACH_USE (use, function)
        if (ir_callee(LLVMGetUser(use)) != function)
            return true;
    return !ir_is_local(function);
}

static void list_call(LLVMValueRef call, Site site, Buffer *listing) {
    site.size = ir_size(ir_callee(call));
    site.arguments = (int)LLVMGetNumArgOperands(call);
    for (int i = 0; i < site.arguments; i++)
        site.constants += LLVMIsConstant(LLVMGetOperand(call, (unsigned)i)) != 0;
    list_site(call, ir_callee(call), site, listing);
}

static void list_function(LLVMValueRef function, Hash partition, Buffer *listing) {
    Cfg cfg;
    cfg_read(function, &cfg);
    Site whole = {.partition = partition,
                  .calls = cfg.blocks[0].runs,
                  .size = ir_size(function),
                  .kept = is_kept(function)};
    for (int i = 0; i < cfg.count; i++) {
        whole.work += cfg.blocks[i].runs * cfg.blocks[i].size;
        if (cfg.blocks[i].latch_count)
            list_loop(&cfg, i, partition, listing);
    }
    list_site(function, function, whole, listing);
    EACH_INSTRUCTION (instruction, function) {
        const CfgBlock *block = &cfg.blocks[cfg_block_of(&cfg, instruction)];
        if (ir_callee(instruction))
            list_call(instruction, (Site){.partition = partition, .calls = block->runs}, listing);
    }
    cfg_release(&cfg);
}

void site_ids_list(const Module *module, Hash partition, Buffer *listing) {
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            list_function(function, partition, listing);
}
