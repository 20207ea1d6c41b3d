#include "libclang/listing.h"

#include "ast/node.h"
#include "util/memory.h"

#include <clang-c/Index.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 1000 };

typedef struct {
    Buffer *listing;
    CXFile file;
    int count, parent, depth;
    bool too_deep;
} ListingVisitor;

static const struct {
    enum CXCursorKind cursor;
    SyntaxKind kind;
} kinds[] = {
    {CXCursor_FunctionDecl, SYNTAX_FUNCTION},
    {CXCursor_CXXMethod, SYNTAX_FUNCTION},
    {CXCursor_Constructor, SYNTAX_FUNCTION},
    {CXCursor_Destructor, SYNTAX_FUNCTION},
    {CXCursor_ConversionFunction, SYNTAX_FUNCTION},
    {CXCursor_FunctionTemplate, SYNTAX_FUNCTION},
    {CXCursor_ParmDecl, SYNTAX_PARAMETER},
    {CXCursor_VarDecl, SYNTAX_VARIABLE},
    {CXCursor_DeclStmt, SYNTAX_DECLARATION},
    {CXCursor_CompoundStmt, SYNTAX_BLOCK},
    {CXCursor_IfStmt, SYNTAX_IF},
    {CXCursor_ForStmt, SYNTAX_FOR},
    {CXCursor_WhileStmt, SYNTAX_WHILE},
    {CXCursor_DoStmt, SYNTAX_DO},
    {CXCursor_SwitchStmt, SYNTAX_SWITCH},
    {CXCursor_CaseStmt, SYNTAX_CASE},
    {CXCursor_DefaultStmt, SYNTAX_CASE},
    {CXCursor_UnexposedStmt, SYNTAX_HINT},
    {CXCursor_ReturnStmt, SYNTAX_RETURN},
    {CXCursor_BreakStmt, SYNTAX_BREAK},
    {CXCursor_ContinueStmt, SYNTAX_CONTINUE},
    {CXCursor_GotoStmt, SYNTAX_UNSUPPORTED},
    {CXCursor_LabelStmt, SYNTAX_UNSUPPORTED},
    {CXCursor_GCCAsmStmt, SYNTAX_UNSUPPORTED},
    {CXCursor_BlockExpr, SYNTAX_UNSUPPORTED},
    {CXCursor_StmtExpr, SYNTAX_UNSUPPORTED},
    {CXCursor_DeclRefExpr, SYNTAX_NAME},
    {CXCursor_CallExpr, SYNTAX_CALL},
    {CXCursor_CompoundAssignOperator, SYNTAX_ASSIGNMENT},
    {CXCursor_BinaryOperator, SYNTAX_OPERATOR},
    {CXCursor_UnaryOperator, SYNTAX_OPERATOR},
    {CXCursor_ArraySubscriptExpr, SYNTAX_SUBSCRIPT},
    {CXCursor_MemberRefExpr, SYNTAX_MEMBER},
    {CXCursor_ParenExpr, SYNTAX_PARENTHESES},
    {CXCursor_CXXForRangeStmt, SYNTAX_FOR},
    {CXCursor_CXXThrowExpr, SYNTAX_RETURN},
    {CXCursor_LambdaExpr, SYNTAX_UNSUPPORTED},
    {CXCursor_CStyleCastExpr, SYNTAX_CAST},
    {CXCursor_CXXStaticCastExpr, SYNTAX_CAST},
    {CXCursor_CXXReinterpretCastExpr, SYNTAX_CAST},
    {CXCursor_ConditionalOperator, SYNTAX_CHOICE},
};

static SyntaxKind kind_of(CXCursor cursor) {
    for (int i = 0; i < COUNT(kinds); i++)
        if (kinds[i].cursor == cursor.kind)
            return kinds[i].kind;
    return SYNTAX_OTHER;
}

static bool lies_in(CXSourceLocation location, CXFile file) {
    CXFile own;
    clang_getFileLocation(location, &own, NULL, NULL, NULL);
    return own && clang_File_isEqual(own, file);
}

static char *take_string(CXString string) {
    char *text = text_copy(clang_getCString(string) ? clang_getCString(string) : "");
    clang_disposeString(string);
    return text;
}

static int offset_of(CXSourceLocation location) {
    unsigned offset;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return (int)offset;
}

static TypeKind type_kind_of(CXType type) {
    if (type.kind == CXType_Enum)
        type = clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    if (type.kind >= CXType_Bool && type.kind <= CXType_ULongLong)
        return TYPE_KIND_UNSIGNED;
    if (type.kind >= CXType_Char_S && type.kind <= CXType_LongLong)
        return TYPE_KIND_SIGNED;
    switch (type.kind) {
    case CXType_Float:
    case CXType_Double:
        return TYPE_KIND_FLOAT;
    case CXType_Pointer:
        return TYPE_KIND_POINTER;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
    case CXType_DependentSizedArray:
        return TYPE_KIND_ARRAY;
    case CXType_Record:
        return TYPE_KIND_RECORD;
    case CXType_ExtVector:
    case CXType_Vector:
        return TYPE_KIND_VECTOR;
    default:
        return TYPE_KIND_OTHER;
    }
}

static int element_size(CXType type, TypeKind kind) {
    if (kind == TYPE_KIND_POINTER)
        return (int)clang_Type_getSizeOf(clang_getPointeeType(type));
    if (kind == TYPE_KIND_ARRAY)
        return (int)clang_Type_getSizeOf(clang_getArrayElementType(type));
    return 0;
}

// Returns the size of the float behind any pointers, arrays and vectors, or 0 for another type.
static int float_size(CXType type) {
    switch (type_kind_of(type)) {
    case TYPE_KIND_POINTER:
        return float_size(clang_getCanonicalType(clang_getPointeeType(type)));
    case TYPE_KIND_ARRAY:
    case TYPE_KIND_VECTOR:
        return float_size(clang_getCanonicalType(clang_getElementType(type)));
    case TYPE_KIND_FLOAT:
        return (int)clang_Type_getSizeOf(type);
    default:
        return 0;
    }
}

static void describe_type(CXType written, Syntax *node) {
    CXType type = clang_getCanonicalType(written);
    node->type_kind = type_kind_of(type);
    node->bytes = node->type_kind == TYPE_KIND_OTHER ? 0 : (int)clang_Type_getSizeOf(type);
    node->element_bytes = element_size(type, node->type_kind);
    node->float_bytes = float_size(type);
    node->type = written.kind == CXType_Invalid
                     ? text_copy("")
                     : take_string(clang_getTypeSpelling(clang_getUnqualifiedType(written)));
    node->full_type = take_string(clang_getTypeSpelling(type));
}

static void describe_operator(CXCursor cursor, Syntax *node) {
    bool unary = cursor.kind == CXCursor_UnaryOperator;
    free(node->name);
    node->name = take_string(
        unary ? clang_getUnaryOperatorKindSpelling(clang_getCursorUnaryOperatorKind(cursor))
              : clang_getBinaryOperatorKindSpelling(clang_getCursorBinaryOperatorKind(cursor)));
    if (text_among(node->name, LIST("=", "++", "--")))
        node->kind = SYNTAX_ASSIGNMENT;
    else if (unary && strchr("&*", *node->name))
        node->kind = *node->name == '&' ? SYNTAX_ADDRESS : SYNTAX_DEREFERENCE;
}

static void describe_value(CXCursor cursor, Syntax *node) {
    bool is_integer = node->type_kind == TYPE_KIND_SIGNED || node->type_kind == TYPE_KIND_UNSIGNED;
    if (!is_integer || !clang_isExpression(cursor.kind))
        return;
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (!result)
        return;
    node->known = clang_EvalResult_getKind(result) == CXEval_Int;
    if (node->known)
        node->value = clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
}

static char *name_of(CXCursor cursor, SyntaxKind kind) {
    if (kind == SYNTAX_OTHER)
        return text_copy("");
    if (cursor.kind == CXCursor_LambdaExpr)
        return text_copy("lambda");
    return take_string(clang_getCursorSpelling(cursor));
}

static Syntax describe(CXCursor cursor, CXFile file) {
    CXSourceRange extent = clang_getCursorExtent(cursor);
    Syntax node = {.start = offset_of(clang_getRangeStart(extent)),
                   .end = offset_of(clang_getRangeEnd(extent)),
                   .at = offset_of(clang_getCursorLocation(cursor)),
                   .target = -1};
    if (node.end < node.start)
        node.end = node.start;
    node.kind = kind_of(cursor);
    node.name = name_of(cursor, node.kind);
    if (node.kind == SYNTAX_OPERATOR || node.kind == SYNTAX_ASSIGNMENT)
        describe_operator(cursor, &node);
    describe_type(clang_getCursorType(cursor), &node);
    describe_value(cursor, &node);
    if (cursor.kind == CXCursor_CompoundLiteralExpr && node.type_kind != TYPE_KIND_VECTOR)
        node.kind = SYNTAX_UNSUPPORTED;
    CXSourceLocation definition = clang_getCursorLocation(clang_getCursorDefinition(cursor));
    if ((node.kind == SYNTAX_NAME || node.kind == SYNTAX_CALL) && lies_in(definition, file))
        node.target = offset_of(definition);
    return node;
}

static enum CXChildVisitResult note_child(CXCursor child, CXCursor parent, CXClientData data) {
    (void)parent;
    CXCursor *only = data;
    bool first = clang_Cursor_isNull(*only);
    *only = first ? child : clang_getNullCursor();
    return first ? CXChildVisit_Continue : CXChildVisit_Break;
}

// Returns the only child of an unexposed expression, or else the null cursor.
static CXCursor unwrap(CXCursor cursor) {
    CXCursor only = clang_getNullCursor();
    if (cursor.kind == CXCursor_UnexposedExpr)
        clang_visitChildren(cursor, note_child, &only);
    return only;
}

static bool is_listed(CXCursor cursor, bool in_function) {
    if (!in_function)
        return kind_of(cursor) == SYNTAX_FUNCTION && clang_isCursorDefinition(cursor);
    return clang_isExpression(cursor.kind) || clang_isStatement(cursor.kind) ||
           cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    ListingVisitor *visitor = data;
    bool wanted = is_listed(cursor, visitor->depth > 0);
    // A default argument, or a file that is included within a function, has no place in this text.
    if (!lies_in(clang_getCursorLocation(cursor), visitor->file))
        return CXChildVisit_Continue;
    // A namespace or a class may hold functions.
    if (!visitor->depth && !wanted && kind_of(cursor) == SYNTAX_OTHER &&
        clang_isDeclaration(cursor.kind))
        return CXChildVisit_Recurse;
    if (visitor->depth == MOST_DEPTH)
        visitor->too_deep = true;
    if (!wanted || visitor->too_deep)
        return CXChildVisit_Continue;
    // An implicit conversion has no text of its own.
    CXCursor inner = unwrap(cursor);
    if (!clang_Cursor_isNull(inner) &&
        clang_equalRanges(clang_getCursorExtent(inner), clang_getCursorExtent(cursor)))
        return CXChildVisit_Recurse;

    Syntax node = describe(cursor, visitor->file);
    node.parent = visitor->parent;
    if (!clang_Cursor_isNull(inner) &&
        type_kind_of(clang_getCanonicalType(clang_getCursorType(inner))) == TYPE_KIND_VECTOR)
        node.kind = SYNTAX_MEMBER;
    syntax_print(&node, visitor->listing);
    free(node.name);
    free(node.type);
    free(node.full_type);

    visitor->parent = visitor->count++;
    visitor->depth++;
    clang_visitChildren(cursor, visit, visitor);
    visitor->depth--;
    visitor->parent = node.parent;
    return CXChildVisit_Continue;
}

static bool check_diagnostics(CXTranslationUnit unit, Error *error) {
    bool valid = true;
    for (unsigned i = 0; valid && i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
            char *text = take_string(clang_getDiagnosticSpelling(diagnostic));
            valid = error_set(error, ERROR_PROJECT, "%s", text);
            free(text);
        }
        clang_disposeDiagnostic(diagnostic);
    }
    return valid;
}

static bool list_unit(CXTranslationUnit unit, const char *of, Buffer *listing, Error *error) {
    if (!unit)
        return error_set(error, ERROR_PROJECT, "libclang cannot read it");
    if (!check_diagnostics(unit, error))
        return false;
    ListingVisitor visitor = {.listing = listing, .file = clang_getFile(unit, of), .parent = -1};
    clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, &visitor);
    if (visitor.too_deep)
        return error_set(error, ERROR_PROJECT, "it nests more than %d deep", MOST_DEPTH);
    return true;
}

bool listing_make(const char *path, const char *of, const Strings *flags, Buffer *listing,
                  Error *error) {
    CXIndex index = clang_createIndex(0, 0);
    CXTranslationUnit unit = clang_parseTranslationUnit(
        index, path, (const char *const *)flags->items, flags->count, NULL, 0, 0);
    bool made = list_unit(unit, of, listing, error);
    clang_disposeTranslationUnit(unit);
    clang_disposeIndex(index);
    return made;
}
