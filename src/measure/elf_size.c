#include "measure/elf_size.h"

#include "elf/image.h"

static void add_section(const ElfSection *section, ElfSize *elf_size) {
    if (!(section->flags & SHF_ALLOC))
        return;
    double size = (double)section->size;
    if (section->flags & SHF_WRITE)
        elf_size->ram += size;
    if (section->type == SHT_NOBITS)
        return;
    elf_size->flash += size;
    if (section->type == SHT_X86_64_UNWIND)
        return;
    if (section->flags & SHF_EXECINSTR)
        elf_size->code += size;
    else
        elf_size->data += size;
}

static void add_sections(const Image *image, ElfSize *elf_size) {
    for (int i = 0; i < image->section_count; i++)
        add_section(&image->sections[i], elf_size);
}

ElfSize elf_size_of(const Mapping *file) {
    ElfSize elf_size = {0};
    Image image;
    image_view(*file, &image);
    add_sections(&image, &elf_size);
    image_release(&image);
    return elf_size;
}

void elf_size_add(const char *path, ElfSize *elf_size) {
    Image image;
    image_open(path, &image);
    add_sections(&image, elf_size);
    image_release(&image);
}

double elf_size_unwinding(const char *path) {
    Image image;
    image_open(path, &image);
    double bytes = 0;
    for (int i = 0; i < image.section_count; i++) {
        if (text_equal(image.sections[i].name, ".eh_frame_hdr"))
            bytes += 8;
        else if (text_equal(image.sections[i].name, ".eh_frame"))
            bytes += 24;
    }
    image_release(&image);
    return bytes;
}
