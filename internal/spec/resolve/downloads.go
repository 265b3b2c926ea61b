package resolve

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/spec"
)

type download struct {
	name             string
	versionVariable  string
	checksumVariable string
	url              string
}

func (d download) urlVariable() string { return d.name + "_download_url" }

const kubernetesRelease = "{{ dl_k8s_io_url }}/release/v{{ kube_version }}/bin/linux/{{ image_arch }}/"

var downloads = []download{
	{
		"etcd", "etcd_version", "etcd_binary_checksum",
		"{{ github_url }}/etcd-io/etcd/releases/download/v{{ etcd_version }}/etcd-v{{ etcd_version }}-linux-{{ image_arch }}.tar.gz",
	},
	{"kubeadm", "kube_version", "kubeadm_binary_checksum", kubernetesRelease + "kubeadm"},
	{"kubelet", "kube_version", "kubelet_binary_checksum", kubernetesRelease + "kubelet"},
	{"kubectl", "kube_version", "kubectl_binary_checksum", kubernetesRelease + "kubectl"},
	{
		"containerd", "containerd_version", "containerd_archive_checksum",
		"{{ github_url }}/containerd/containerd/releases/download/v{{ containerd_version }}/" +
			"containerd-{{ 'static-' if containerd_static_binary | bool else '' }}{{ containerd_version }}" +
			"-linux-{{ image_arch }}.tar.gz",
	},
	{
		"runc", "runc_version", "runc_binary_checksum",
		"{{ github_url }}/opencontainers/runc/releases/download/v{{ runc_version }}/runc.{{ image_arch }}",
	},
	{
		"cni", "cni_version", "cni_binary_checksum",
		"{{ github_url }}/containernetworking/plugins/releases/download/" +
			"v{{ cni_version }}/cni-plugins-linux-{{ image_arch }}-v{{ cni_version }}.tgz",
	},
	{
		"crictl", "crictl_version", "crictl_binary_checksum",
		"{{ github_url }}/kubernetes-sigs/cri-tools/releases/download/" +
			"v{{ crictl_version }}/crictl-v{{ crictl_version }}-linux-{{ image_arch }}.tar.gz",
	},
}

const staticChecksum = "containerd_static_archive_checksum"

// needsStaticContainerd leaves the choice to an inventory that names the other build's checksum or URL, and not this one's checksum.
func (s scope) needsStaticContainerd() (bool, error) {
	facts := s.observed.Facts[s.host]
	if facts == nil || (s.isSet("containerd_archive_checksum") || s.isSet("containerd_download_url")) && !s.isSet(staticChecksum) {
		return false, nil
	}
	text, err := s.firstText("containerd_version")
	version, _ := spec.ParseVersion(text)
	return facts.Glibc.Compare(spec.GlibcFor(version)) < 0, err
}

func downloadOf(name string) download {
	return downloads[slices.IndexFunc(downloads, func(d download) bool { return d.name == name })]
}

//go:embed checksums.tsv
var checksumRows string

type releaseFile struct{ name, arch, version string }

var publishedChecksums = sync.OnceValue(func() map[releaseFile]string {
	sums := map[releaseFile]string{}
	for line := range strings.Lines(checksumRows) {
		if f := strings.Fields(line); len(f) == 4 {
			sums[releaseFile{f[0], f[1], f[2]}] = f[3]
		}
	}
	return sums
})

// publishedChecksum is the default of a download's checksum variable.
func (s scope) publishedChecksum(d download) (any, error) {
	arch, err := s.firstText("image_arch")
	if err != nil {
		return nil, err
	}
	version, err := s.firstText(d.versionVariable)
	if err != nil {
		return nil, err
	}
	file := releaseFile{d.name, arch, strings.TrimPrefix(version, "v")}
	if sum, ok := publishedChecksums()[file]; ok {
		return sum, nil
	}
	return nil, nil
}

// file resolves a download. A missing checksum is an error only once the file is needed.
func (r reader) file(name string) spec.File {
	d := downloadOf(name)
	if name == "containerd" && r.boolean("containerd_static_binary") {
		d.checksumVariable, name = staticChecksum, "containerd-static"
	}
	return spec.File{
		Name:     fmt.Sprintf("%s %s (%s)", name, r.text(d.versionVariable), r.text("image_arch")),
		URL:      r.text(d.urlVariable()),
		Checksum: r.checksum(d.checksumVariable),
		Variable: d.checksumVariable,
	}
}

func (r reader) checksum(name string) string {
	sum := strings.ToLower(r.text(name))
	if sum != "" && !strings.Contains(sum, ":") {
		return "sha256:" + sum
	}
	return sum
}

func (r reader) image(repository, tag string) spec.Image {
	tag, digest, _ := strings.Cut(tag, "@")
	return spec.Image{Repository: repository, Tag: tag, Digest: digest, Arch: r.text("image_arch")}
}

// Downloads says how the controller fetches files and images.
func (s *Source) Downloads() (artifact.Options, error) {
	var res results
	r := s.reader(s.roles.first(), &res)
	options := artifact.Options{
		Proxy: r.proxy(), Retries: r.number("download_retries"), SkipTLSVerify: !r.boolean("download_validate_certs"), Redact: s.Redact,
	}
	return options, s.report(res.found).Err()
}

func (r reader) proxy() artifact.Proxy {
	return artifact.Proxy{
		HTTP:  r.text("http_proxy"),
		HTTPS: r.text("https_proxy"),
		Skip:  r.cache.join(r.text("no_proxy"), r.text("additional_no_proxy")),
	}
}
