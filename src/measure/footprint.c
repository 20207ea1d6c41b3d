#include "measure/footprint.h"

#include "elf/image.h"

static void add_sections(Image *image, Footprint *footprint) {
    for (const Section *section = image->sections; section < image->sections + image->section_count;
         section++) {
        double size = section->flags & SHF_ALLOC ? (double)section->size : 0;
        double loaded = section->type == SHT_NOBITS ? 0 : size;
        footprint->flash += loaded;
        footprint->ram += section->flags & SHF_WRITE ? size : 0;
        if (section->type != SHT_X86_64_UNWIND)
            *(section->flags & SHF_EXECINSTR ? &footprint->code : &footprint->data) += loaded;
    }
    image_release(image);
}

Footprint footprint_of(const Mapping *file) {
    Footprint footprint = {0};
    Image image;
    image_view(*file, &image);
    add_sections(&image, &footprint);
    return footprint;
}

void footprint_add(const char *path, Footprint *footprint) {
    Image image;
    image_open(path, &image);
    add_sections(&image, footprint);
}

double footprint_unwinding(const char *path) {
    Image image;
    image_open(path, &image);
    double bytes = 0;
    for (int i = 0; i < image.section_count; i++)
        bytes += text_equal(image.sections[i].name, ".eh_frame_hdr") ? 8
                 : text_equal(image.sections[i].name, ".eh_frame")   ? 24
                                                                     : 0;
    image_release(&image);
    return bytes;
}
