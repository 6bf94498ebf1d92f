package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/project"
	"github.com/witan/witan/internal/serve/api"
)

// thisProject is what any --namespace takes for the project that the command is run in.
const thisProject = "."

// projectNamespace returns the namespace of the project that dir is in. That is empty outside
// a repository, and for an agent with a token, whose namespaces its owner chose.
func projectNamespace(e *env, dir string) (string, error) {
	if os.Getenv("WITAN_TOKEN") != "" || os.Getenv("WITAN_URL") != "" {
		return "", nil
	}
	if _, err := e.attachForAgent(); err != nil {
		return "", err
	}
	return findProject(e, dir)
}

func findProject(e *env, dir string) (string, error) {
	repo, ok := project.Find(e.ctx, dir)
	if !ok {
		return "", nil
	}
	repo, err := call(e, api.Project, repo)
	if err == nil && !repo.Named {
		project.Name(e.ctx, dir, repo.Namespace)
	}
	return repo.Namespace, err
}

// resolveProject puts the project's namespace in place of [thisProject].
func resolveProject(e *env, cmd *cobra.Command) error {
	flag := cmd.Flags().Lookup("namespace")
	if flag == nil || flag.Value.String() != thisProject {
		return nil
	}
	namespace, err := findProject(e, ".")
	if err != nil {
		return err
	}
	if namespace == "" {
		return usagef("--namespace . is the project of this Git repository, and this folder is in none")
	}
	return flag.Value.Set(namespace)
}

// defaultToProject gives a command that named no namespace that of its project, if the owner's agents go by project.
func defaultToProject(e *env, namespace *string) (did bool, _ error) {
	if _, inside := project.Root("."); *namespace != "" || !inside {
		return false, nil
	}
	byProject, err := setting(e, home.ByProject)
	if err == nil && byProject {
		*namespace, err = findProject(e, ".")
	}
	return *namespace != "", err
}
