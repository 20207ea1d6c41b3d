#include "report/calls.h"

#include "report/format.h"
#include "report/offload.h"

#include <math.h>

// The waits of several threads may overlap.
static double host_seconds(const CallTrace *calls) {
    const TraceSite *sum = &calls->trace.sum;
    return fmax(0, calls->seconds - sum->builds.seconds - sum->waits.seconds);
}

void report_calls(const CallTrace *calls, const char *root, Buffer *text) {
    const TraceSite *sum = &calls->trace.sum;
    Totals copies = site_copies(sum);
    buffer_format(text, "One run of the application as it is takes %.3f s:\n", calls->seconds);
    buffer_format(text,
                  "  the host    %.3f s in %lld build%s, %.3f s waiting, %.3f s in all else\n",
                  sum->builds.seconds, sum->builds.count, format_plural(sum->builds.count),
                  sum->waits.seconds, host_seconds(calls));
    buffer_format(text, "  the device  %.3f s in %lld kernel%s, %.3f s in %lld %s of ",
                  sum->kernels.seconds, sum->kernels.count, format_plural(sum->kernels.count),
                  copies.seconds, copies.count, copies.count == 1 ? "copy" : "copies");
    format_add_bytes(text, copies.bytes);
    buffer_add(text, "\n");
    report_findings(&calls->trace, root, text);
}

json_t *report_calls_json(const CallTrace *calls, const char *root) {
    const TraceSite *sum = &calls->trace.sum;
    Totals copies = site_copies(sum);
    return json_pack("{s:f,s:I,s:f,s:f,s:f,s:I,s:f,s:I,s:f,s:I,s:I,s:o}", "seconds", calls->seconds,
                     "builds", sum->builds.count, "build_seconds", sum->builds.seconds,
                     "wait_seconds", sum->waits.seconds, "host_seconds", host_seconds(calls),
                     "kernels", sum->kernels.count, "kernel_seconds", sum->kernels.seconds,
                     "transfers", copies.count, "transfer_seconds", copies.seconds,
                     "bytes_to_device", sum->to.bytes, "bytes_from_device", sum->from.bytes,
                     "findings", report_findings_json(&calls->trace, root));
}
