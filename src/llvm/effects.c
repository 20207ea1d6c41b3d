#include "llvm/effects.h"

#include "dataflow/proof.h"
#include "llvm/supergraph.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Buffer files, rest;
    Index files_by_key;
} Listing;

static void list_place(Listing *listing, LLVMValueRef instruction) {
    unsigned length = 0, line = instruction ? LLVMGetDebugLocLine(instruction) : 0;
    if (!line) {
        buffer_add(&listing->rest, " -1 0 0");
        return;
    }
    Hash key = ir_key(LLVMGetDebugLocFilename(instruction, &length));
    if (index_get(&listing->files_by_key, key) < 0) {
        char *file = ir_file_of(instruction);
        index_put(&listing->files_by_key, key, (int)listing->files_by_key.count);
        buffer_format(&listing->files, "F %s\n", file);
        free(file);
    }
    buffer_format(&listing->rest, " %d %u %u", index_get(&listing->files_by_key, key), line,
                  LLVMGetDebugLocColumn(instruction));
}

static void list_name(Buffer *listing, const char *name) {
    if (!name || !*name)
        name = "-";
    buffer_format(listing, " %.*s", (int)strcspn(name, " \n"), name);
}

// A frame's place is its first return with a line, or else its last instruction with a line.
static void list_frame(Listing *listing, const PointsToFrame *frame) {
    LLVMValueRef last = NULL;
    for (LLVMValueRef at = frame->function ? ir_first_instruction(frame->function) : NULL; at;
         at = ir_next_instruction(at))
        if (LLVMGetDebugLocLine(at) && !(last && LLVMIsAReturnInst(last)))
            last = at;
    buffer_format(&listing->rest, "R %d", frame->parent);
    list_place(listing, last);
    buffer_add(&listing->rest, "\n");
}

static void list_effect(Listing *listing, int frame, const FrameEffect *effect) {
    buffer_format(&listing->rest, "D %d %d", frame, effect->kind);
    list_place(listing, effect->instruction);
    buffer_format(&listing->rest, " %d %lld %d %d %d", effect->number, effect->size,
                  effect->member.record, effect->member.field, effect->omission);
    list_name(&listing->rest, effect->name);
    for (int i = 0; i < effect->objects.count; i++)
        buffer_format(&listing->rest, " %d", effect->objects.items[i]);
    buffer_add(&listing->rest, "\n");
}

bool effects_list(ProbedProgram program, Buffer *text, Error *error) {
    PointsTo pointers;
    if (!points_to_analyse(program.modules, program.count, program.open, &pointers, error))
        return false;
    Listing listing = {0};
    for (int i = 0; i < pointers.graph.count; i++) {
        const PointsToObject *object = pointers.graph.objects[i];
        buffer_format(&listing.rest, "O %d %d %d", object->storage, object->escaped, object->frame);
        list_name(&listing.rest, object->name);
        buffer_add(&listing.rest, "\n");
    }
    for (int i = 0; i < pointers.frame_count; i++)
        list_frame(&listing, &pointers.frames[i]);
    for (int i = 0; i < pointers.frame_count; i++)
        for (int k = 0; k < pointers.frames[i].effect_count; k++)
            if (pointers.frames[i].effects[k].kind < EFFECT_ALLOCATE)
                list_effect(&listing, i, &pointers.frames[i].effects[k]);
    buffer_add(text, buffer_text(&listing.files));
    buffer_add(text, buffer_text(&listing.rest));
    buffer_release(&listing.files);
    buffer_release(&listing.rest);
    index_release(&listing.files_by_key);
    points_to_free(&pointers);
    return true;
}

bool effects_prove(ProbedProgram program, Probe *probes, int count, Error *error) {
    PointsTo pointers;
    if (!points_to_analyse(program.modules, program.count, program.open, &pointers, error))
        return false;
    Graph graph;
    graph_init(&graph, probes, count);
    supergraph_build(&pointers, &graph);
    proof_answer(&graph);
    graph_release(&graph);
    points_to_free(&pointers);
    return true;
}
