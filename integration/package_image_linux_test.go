package integration

import (
	"crypto/x509"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/caddyrobots/caddy-robots/internal/expect"
)

// No container engine is needed: the image's files become a root, and its settings start the server there.
func TestPackageImage(t *testing.T) {
	t.Parallel()
	saved, dir, r := released(t, ".image.tar"), t.TempDir(), newRoot(t)
	outputOf(t, exec.Command("tar", "-C", dir, "--force-local", "-xf", saved))
	var manifest [1]struct {
		Config   string
		RepoTags [1]string
		Layers   []string
	}
	expect.NoError(t, json.Unmarshal([]byte(contentOf(t, dir+"/manifest.json")), &manifest))
	for _, layer := range manifest[0].Layers {
		outputOf(t, exec.Command("tar", "-C", r.dir, "--numeric-owner", "-xf", filepath.Join(dir, layer)))
	}
	checkNotices(t, r.dir+packagedBinary, r.dir+"/NOTICES")
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(contentOf(t, r.dir+"/etc/ssl/certs/ca-certificates.crt"))) {
		t.Error("the image has no CA certificates")
	}
	var image struct {
		Config struct {
			User                 string
			Env, Entrypoint, Cmd []string
		}
	}
	expect.NoError(t, json.Unmarshal([]byte(contentOf(t, filepath.Join(dir, manifest[0].Config))), &image))
	name, group, _ := strings.Cut(image.Config.User, ":")
	uid, _ := strconv.Atoi(name)
	gid, _ := strconv.Atoi(group)
	if uid == 0 {
		t.Fatalf("the image's user is %q", image.Config.User)
	}

	user, run := syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, slices.Concat(image.Config.Entrypoint, image.Config.Cmd)
	site := newEndpoint(t)
	addresses := []string{"UPSTREAM=" + newOrigin(t, noPrivate).addr, "LISTEN=" + site.addr, "CADDY_ADMIN=" + freeAddr(t)}
	alone := r.serve(user, slices.Concat(image.Config.Env, addresses), run...)
	checkEnforces(site)
	alone.waitLog("handled request")
	if warnings := alone.logLines(`"warn"`, "import"); len(warnings) > 0 {
		t.Errorf("the image starts with warnings: %q", warnings)
	}
	alone.stop()

	service := composedService(t)
	if service.Image != manifest[0].RepoTags[0] {
		t.Errorf("the compose file wants the image %s", service.Image)
	}
	if service.Logging.Options["max-size"] == "" {
		t.Error("the container's log has no bound")
	}
	for _, volume := range service.Volumes {
		if volume.Type == "bind" { // CopyFS fails on a single file, whose edits a container can miss
			expect.NoError(t, os.RemoveAll(r.dir+volume.Target))
			expect.NoError(t, os.CopyFS(r.dir+volume.Target, os.DirFS(volume.Source)))
		}
	}
	env := image.Config.Env
	for name, value := range service.Environment {
		env = append(env, name+"="+value)
	}
	writeFile(t, r.dir+packagedCaddyfile, uncommented(t, contentOf(t, r.dir+packagedCaddyfile), "challenge"))
	r.serve(user, slices.Concat(env, addresses), run...)
	checkEnforces(site)
	site.visitor().press("/private/").is(http.StatusSeeOther)
	if !r.has("/data/caddy/robots/challenge/key.json") || !r.has("/data/access.log") {
		t.Error("the key or the access log is not in the volume")
	}
}

type composeService struct {
	Image       string
	Environment map[string]string
	Logging     struct{ Options map[string]string }
	Volumes     []struct{ Type, Source, Target string }
}

// composedService returns the example's service, as Compose itself reads it.
func composedService(t *testing.T) composeService {
	compose := program(t, "docker-compose", "micromamba, and then docker-compose from conda-forge")
	out, err := exec.Command(compose, "--file", "../packaging/compose.yaml", "config", "--format", "json").Output()
	expect.NoError(t, err)
	var project struct {
		Services struct{ Robots composeService }
	}
	expect.NoError(t, json.Unmarshal(out, &project))
	return project.Services.Robots
}
