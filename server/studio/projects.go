package studio

import (
	"context"
	"net/http"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/route"
	"github.com/lorekeeper/lorekeeper/server/studio/trace"
)

// Project is the published model of a project. It says whether there is a token, and never which.
type Project struct {
	ID             int64  `json:"id"`
	Name           string `json:"name"`
	HasGitHubToken bool   `json:"hasGithubToken"`
	Traces         int    `json:"traceCount"`
}

func publishProject(p trace.Project) Project {
	return Project{ID: p.ID, Name: p.Name, HasGitHubToken: p.HasGitHubToken, Traces: p.Traces}
}

// ProjectList is a page of projects.
type ProjectList struct {
	Projects []Project `json:"projects"`
	answer
}

type newProject struct {
	Name        string `json:"name" minLength:"1" maxLength:"256" doc:"The service.name of its spans."`
	GitHubToken string `json:"githubToken,omitzero" maxLength:"4096" writeOnly:"true" doc:"Stored, and never returned."`
}

type projectID struct {
	ID int64 `json:"id" doc:"The project's id."`
}

func addProjects(r routes) {
	addTool(r, route.Operation{
		Name: "studio_list_projects", Title: "List projects", Path: "/api/v1/projects",
		Description: "Lists the projects, by name, with how many traces each has. A project is a service that sends spans.",
	}, listProjects)
	add(r, route.Operation{
		Name: "studio_create_project", Title: "Create a project", RESTOnly: true,
		Method: http.MethodPost, Path: "/api/v1/projects", Status: http.StatusCreated, Idempotent: true,
		Description: "Creates a project. If the name exists, as it does once its service has sent a span, this only sets the token.",
	}, createProject)
	add(r, route.Operation{
		Name: "studio_delete_project", Title: "Delete a project", RESTOnly: true,
		Method: http.MethodDelete, Path: "/api/v1/projects/{id}", Status: http.StatusNoContent, Destructive: true,
		Description: "Deletes a project with its traces. A trace that it shares keeps the spans of the other projects.",
	}, deleteProject)
}

func listProjects(ctx context.Context, repository Repository, q paging) (list ProjectList, err error) {
	projects, err := repository.Projects(ctx, q.fetch())
	list.Projects = page(&list.Meta, q, projects, publishProject)
	if len(projects) == 0 && q.Offset == 0 {
		list.Meta.advise("Nothing has been received. Point an OTLP/HTTP exporter at /v1/traces of lorekeeper serve --tools studio_ --http 127.0.0.1:4318.")
	}
	return list, err
}

func createProject(_ context.Context, repository Repository, q newProject) (Project, error) {
	if strings.TrimSpace(q.Name) == "" {
		return Project{}, route.Invalid("name: a project's name cannot be blank")
	}
	project, err := repository.SaveProject(q.Name, q.GitHubToken)
	return publishProject(project), err
}

func deleteProject(_ context.Context, repository Repository, q projectID) (struct{}, error) {
	return struct{}{}, repository.DeleteProject(q.ID)
}
