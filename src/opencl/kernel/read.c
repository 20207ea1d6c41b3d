#include "opencl/kernel/read.h"

#include "opencl/kernel/groups.h"
#include "opencl/kernel/preprocess.h"

bool kernel_read(const Capture *capture, const Device *device, KernelAnalysis *analysis,
                 Error *error) {
    *analysis = (KernelAnalysis){.is_linked = text_starts(capture->source, PART_LINE)};
    if (!preprocess_source(capture, device, &analysis->text, &analysis->guards, error))
        return false;
    analysis->plain = text_copy(buffer_text(&analysis->text));
    if (!kernel_analysis_run(capture, analysis, error))
        return false;
    if (analysis->is_linked && analysis->uneditable)
        return error_set(error, ERROR_PROJECT, "it is linked from parts, and %s",
                         analysis->uneditable);
    if (!groups_can_be_computed(analysis, &capture->range))
        return true;
    Buffer text = {0};
    groups_compute(analysis, &capture->range, &text);
    buffer_release(&analysis->text);
    analysis->text = text;
    analysis->is_regrouped = true;
    return kernel_analysis_run(capture, analysis, error);
}
