package highdim_test

// These tests read the source, to hold the layout that docs/architecture.md describes.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const modulePath = "github.com/highdim-go/highdim"

var publicPackages = []string{
	"dataset", "leverage", "lsh", "nn", "projection", "similarity", "sketch",
}

// sourceFiles parses the Go files under a folder, tests aside, and returns them by path.
func sourceFiles(t *testing.T, folder string) map[string]*ast.File {
	t.Helper()
	files := map[string]*ast.File{}
	err := filepath.WalkDir(folder, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		files[filepath.ToSlash(name)] = file
		return err
	})
	require.NoError(t, err)
	require.NotEmpty(t, files)
	return files
}

// ownImports returns the folders of this module that a file imports, by the name it uses.
func ownImports(file *ast.File) map[string]string {
	folders := map[string]string{}
	for _, spec := range file.Imports {
		folder, ours := strings.CutPrefix(must(strconv.Unquote(spec.Path.Value)), modulePath+"/")
		if !ours {
			continue
		}
		name := path.Base(folder)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		folders[name] = folder
	}
	return folders
}

func TestNoInternalPackageImportsAPublicOne(t *testing.T) {
	for name, file := range sourceFiles(t, "internal") {
		if strings.HasPrefix(name, "internal/compare/") {
			continue // a program, which times the public calls
		}
		for _, folder := range ownImports(file) {
			assert.False(t, slices.Contains(publicPackages, folder), "%s imports %s", name, folder)
		}
	}
}

// shownParts returns the parts of a file that its documentation shows as code.
func shownParts(file *ast.File) (parts []ast.Node) {
	if !ast.FileExports(file) { // drops unexported declarations, fields and methods
		return nil
	}
	for _, decl := range file.Decls {
		f, isFunc := decl.(*ast.FuncDecl)
		switch {
		case !isFunc:
			parts = append(parts, decl)
		case f.Recv == nil || ast.IsExported(receiverName(f)):
			parts = append(parts, f.Type)
		}
	}
	return parts
}

// receiverName returns the name of a method's type.
func receiverName(method *ast.FuncDecl) string {
	for node := range ast.Preorder(method.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

func TestPublicDeclarationsShowNoInternalName(t *testing.T) {
	for _, pkg := range publicPackages {
		for name, file := range sourceFiles(t, pkg) {
			folders := ownImports(file)
			for _, part := range shownParts(file) {
				for node := range ast.Preorder(part) {
					selector, ok := node.(*ast.SelectorExpr)
					if !ok {
						continue
					}
					if from, ok := selector.X.(*ast.Ident); ok {
						internal := strings.HasPrefix(folders[from.Name], "internal/")
						assert.False(t, internal, "%s shows %s.%s", name, from, selector.Sel)
					}
				}
			}
		}
	}
}

func TestPublicDeclarationsShowNoUnexportedType(t *testing.T) {
	for _, pkg := range publicPackages {
		files := sourceFiles(t, pkg)
		unexported := map[string]bool{}
		for _, file := range files {
			for node := range ast.Preorder(file) {
				if spec, ok := node.(*ast.TypeSpec); ok && !spec.Name.IsExported() {
					unexported[spec.Name.Name] = true
				}
			}
		}
		for name, file := range files {
			var check func(ast.Node) bool
			check = func(node ast.Node) bool {
				switch n := node.(type) {
				case *ast.Field: // a parameter may have the name of a type
					ast.Inspect(n.Type, check)
					return false
				case *ast.Ident:
					assert.False(t, unexported[n.Name], "%s shows %s", name, n.Name)
				}
				return true
			}
			for _, part := range shownParts(file) {
				ast.Inspect(part, check)
			}
		}
	}
}

func TestPublicPackagesImportLittle(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	args := []string{"list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "."}
	for _, pkg := range publicPackages {
		if pkg != "dataset" { // which needs libraries for its file formats
			args = append(args, "./"+pkg)
		}
	}
	out, err := exec.CommandContext(t.Context(), "go", args...).Output()
	require.NoError(t, err)
	allowed := []string{
		modulePath,
		"gonum.org/v1/gonum",
		"github.com/james-bowman/sparse",
		"github.com/edsrzf/mmap-go",
		"github.com/klauspost/compress", // through the dataset.Schema that a model is saved with
		"github.com/natefinch/atomic",
	}
	for module := range strings.FieldsSeq(string(out)) {
		if !strings.HasPrefix(module, "golang.org/x/") {
			require.Contains(t, allowed, module)
		}
	}
}
