#include "measure/elf_size.h"

#include "elf/image.h"

static void add_sections(Image *image, ElfSize *elf_size) {
    for (const Section *section = image->sections; section < image->sections + image->section_count;
         section++) {
        double size = section->flags & SHF_ALLOC ? (double)section->size : 0;
        double loaded = section->type == SHT_NOBITS ? 0 : size;
        elf_size->flash += loaded;
        elf_size->ram += section->flags & SHF_WRITE ? size : 0;
        if (section->type != SHT_X86_64_UNWIND)
            *(section->flags & SHF_EXECINSTR ? &elf_size->code : &elf_size->data) += loaded;
    }
    image_release(image);
}

ElfSize elf_size_of(const Mapping *file) {
    ElfSize elf_size = {0};
    Image image;
    image_view(*file, &image);
    add_sections(&image, &elf_size);
    return elf_size;
}

void elf_size_add(const char *path, ElfSize *elf_size) {
    Image image;
    image_open(path, &image);
    add_sections(&image, elf_size);
}

double elf_size_unwinding(const char *path) {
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
