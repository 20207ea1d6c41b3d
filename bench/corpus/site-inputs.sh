# shellcheck shell=bash disable=SC2154 # bench/sites sets these
# Writes the inputs of the programs in sites.sh, each to the file `input`, and a main() for each library.

prose() { "$work/generate" prose 5 "$1" >input; }
records() { "$work/generate" records 5 "$1" >input; }
samples() { "$work/generate" voice 5 "$1" >input; }
alignment() { "$work/generate" peptides 5 "$1" | awk '/^>/ { print; next } { print substr($0 $0 $0, 1, 120) }' >input; }

# Prints a number as four bytes, the lowest first.
little_endian() { printf '%b' "$(printf '\\x%02x' $(($1 & 255)) $(($1 >> 8 & 255)) $(($1 >> 16 & 255)) $(($1 >> 24)))"; }

# sound BYTES: two channels at 44.1 kHz.
sound() {
    {
        printf RIFF && little_endian $(($1 + 36))
        printf 'WAVEfmt \x10\0\0\0\x01\0\x02\0\x44\xac\0\0\x10\xb1\x02\0\x04\0\x10\0data' && little_endian "$1"
        "$work/generate" chords 5 "$1"
    } >input
}

# These take the side of a square picture.
colours() { "$work/generate" picture 5 "$1" >input; }
greys() { { printf 'P6\n%d %d\n255\n' "$1" "$1" && "$work/generate" picture 5 "$1"; } >input; }
bitmap() { { printf 'P4\n%d %d\n' "$1" "$1" && "$work/generate" bitmap 5 "$1"; } >input; }

# These take the bytes of text that they are made from.
json() {
    "$work/generate" records 5 "$1" | awk 'BEGIN { print "[0" } END { print "]" }
        { printf ",{\"time\": %s, \"node\": \"%s\", \"path\": [\"%s\", \"%s\"], \"ok\": true}\n", $1, $2, $4, $6 }' >input
}
xml() {
    "$work/generate" prose 5 "$1" | awk 'BEGIN { print "<all>" } END { print "</all>" }
        { printf "<line first=\"%s\"><b>%s</b> &amp; %s</line>\n", $1, $2, $0 }' >input
}
markdown() {
    "$work/generate" prose 5 "$1" | awk '{ $2 = "*" $2 "*"; $4 = "[" $4 "](" $3 ")" }
        NR % 40 == 0 { print "\n# " $1 "\n" } NR % 9 < 3 { printf "- " } NR % 9 == 3 { print "" } 1' >input
}
genome() {
    { echo '>genome' && "$work/generate" prose 5 "$1" | tr -d '\n' | tr -c '[:lower:]' a |
        sed y/abcdefghijklmnopqrstuvwxyz/ACGTCGTAGCATTGCAGTCATGCGAT/ | fold -w 70 && echo; } >input
}

points() { awk -v count="$1" 'BEGIN { print 3, count; for (i = 1; i <= count; i++) print sin(i), sin(i * i), cos(3 * i) }' >input; }

# grammar LEVELS: an expression with that many levels of precedence.
grammar() {
    awk -v levels="$1" 'BEGIN { printf "%%token ID"; for (i = 0; i < levels; i++) printf " OP%d", i; print "\n%%"
        for (i = 0; i < levels; i++) printf "e%d: e%d OP%d e%d | e%d;\n", i, i, i, i + 1, i + 1
        printf "e%d: ID | \"(\" e0 \")\";\n", levels }' >input
}

# encode ARGUMENTS: replaces the input by what the program makes of it.
encode() {
    sh -c "${build/-O2/-O1}"
    ./program "$@" <input >encoded
    mv encoded input
}

# driver FILE HEADER BODY: writes a program that has read its standard input into `data` and `size`.
driver() {
    cat >"$1" <<END
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
$2
static char data[1 << 26];
int main(int argc, char **argv) {
    size_t size = fread(data, 1, sizeof data - 1, stdin);
    int number = atoi(argv[argc - 1]);
    $3
    return 0;
}
END
}

# The arguments of this program are a puzzle's parameters, and how many to make.
puzzle_driver() {
    driver driver.c '#include "puzzles.h"' 'game_params *params = thegame.default_params();
        thegame.decode_params(params, argv[1]);
        random_state *random = random_new("5", 1);
        for (char *aux = 0; number--; aux = 0) puts(thegame.new_desc(params, random, &aux, false));'
}

# stb_driver BODY: the picture's side is `number`, and `keep` takes what is written.
stb_driver() {
    driver driver.c '#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STBI_NO_SIMD
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_WRITE_NO_STDIO
#define STB_IMAGE_STATIC
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_RESIZE_STATIC
#include "stb_image.h"
#include "stb_image_write.h"
#include "stb_image_resize.h"
static unsigned char kept[1 << 26];
static int count;
static void keep(void *unused, void *bytes, int size) { memcpy(kept + count, bytes, size); count += size; }' \
        "$1; fwrite(kept, 1, count < 99999 ? count : 99999, stdout);"
}

write_driver() {
    case $name in
    puzzles.*) puzzle_driver ;;
    stb.jpeg) stb_driver 'stbi_write_jpg_to_func(keep, 0, number, number, 3, data, 92);
        for (int i = 0, w, h; i < 2; i++) printf("%d\n", stbi_load_from_memory(kept, count, &w, &h, 0, 3)[9999])' ;;
    stb.png) stb_driver 'stbi_write_png_to_func(keep, 0, number, number, 3, data, 0);
        for (int i = 0, w, h; i < 6; i++) printf("%d\n", stbi_load_from_memory(kept, count, &w, &h, 0, 3)[9999])' ;;
    stb.resize) stb_driver 'stbir_resize_uint8((void *)data, number, number, 0, kept, 1900, 1100, 0, 3); count = 99999' ;;
    ssdeep.*) driver driver.c '#include "fuzzy.h"' 'char hash[999]; fuzzy_hash_buf((void *)data, size, hash); puts(hash);' ;;
    cjson.*) driver driver.c '#include "cJSON.h"' 'printf("%zu\n", strlen(cJSON_Print(cJSON_Parse(data))));' ;;
    utf8proc.*) driver driver.c '#include "utf8proc.h"' 'printf("%zu\n", strlen((char *)utf8proc_NFKC_Casefold((void *)data)));' ;;
    tinyxml2.*) driver driver.cpp '#include "tinyxml2.h"' 'tinyxml2::XMLDocument document; tinyxml2::XMLPrinter printer;
        document.Parse(data); document.Print(&printer); printf("%d\n", printer.CStrSize());' ;;
    imagequant.*) driver driver.c '#include "libimagequant.h"' 'liq_attr *settings = liq_attr_create(); liq_result *result;
        liq_image *image = liq_image_create_rgba(settings, data, number / 4 * 3, number, 0);
        liq_image_quantize(image, settings, &result);
        liq_write_remapped_image(result, image, data + size, size); fwrite(data + size, 1, 99999, stdout);' ;;
    tommath.*) cat bn_*.c >all.c && driver driver.c '#include "tommath.h"' 'mp_int a, b, c;
        mp_init_multi(&a, &b, &c, NULL); mp_2expt(&b, number); mp_sub_d(&b, 1, &b); mp_set(&a, 3);
        for (int i = 0; i < 4; i++) mp_exptmod(&a, &b, &b, &c), mp_sub_d(&b, 2, &b), mp_copy(&c, &a);
        mp_fwrite(&a, 10, stdout);' ;;
    esac
}
