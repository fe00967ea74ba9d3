// Command ifcheck lists the if and switch statements whose header does work other than
// computing what it tests, and fails if there are any. No stock linter has this rule.
//
// Usage:
//
//	ifcheck FOLDER...
//
// A header may declare variables if the condition reads one of them, and may assign the
// results of one call if the condition reads the last, as in
//
//	if n, err = r.Read(p); err != nil {
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
)

func main() {
	log.SetFlags(0)
	files := token.NewFileSet()
	found := 0
	checkFile := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, pos := range unrelatedWork(file) {
			fmt.Printf("%v: make this a statement of its own\n", files.Position(pos))
			found++
		}
		return nil
	}
	for _, folder := range os.Args[1:] {
		if err := filepath.WalkDir(folder, checkFile); err != nil {
			log.Fatal(err)
		}
	}
	if found > 0 {
		log.Fatalf("%d headers do unrelated work", found)
	}
}

// unrelatedWork returns the places of the headers that break the rule.
func unrelatedWork(file ast.Node) (places []token.Pos) {
	for node := range ast.Preorder(file) {
		switch s := node.(type) {
		case *ast.IfStmt:
			if s.Init != nil && !feeds(s.Init, s.Cond) {
				places = append(places, s.Init.Pos())
			}
		case *ast.SwitchStmt:
			if s.Init != nil && !declares(s.Init) {
				places = append(places, s.Init.Pos())
			}
		}
	}
	return places
}

// declares reports whether a header's statement is a short variable declaration. That is all that
// a switch is asked for, as its cases may be what reads the variables.
func declares(init ast.Stmt) bool {
	assign, ok := init.(*ast.AssignStmt)
	return ok && assign.Tok == token.DEFINE
}

// feeds reports whether a header's statement is there for the sake of its condition.
func feeds(init ast.Stmt, condition ast.Expr) bool {
	assign, ok := init.(*ast.AssignStmt)
	if !ok {
		return false
	}
	tested := func(target ast.Expr) bool {
		name, ok := target.(*ast.Ident)
		return ok && reads(condition, name.Name)
	}
	if assign.Tok == token.DEFINE {
		return slices.ContainsFunc(assign.Lhs, tested)
	}
	// A plain assignment outlives the statement, so it passes only in the form n, err = f().
	_, isCall := assign.Rhs[0].(*ast.CallExpr)
	oneCall := assign.Tok == token.ASSIGN && isCall && len(assign.Rhs) == 1
	return oneCall && tested(assign.Lhs[len(assign.Lhs)-1])
}

// reads reports whether an expression mentions a name.
func reads(e ast.Expr, name string) bool {
	for node := range ast.Preorder(e) {
		if ident, ok := node.(*ast.Ident); ok && ident.Name == name {
			return true
		}
	}
	return false
}
