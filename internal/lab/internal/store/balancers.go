package store

import "context"

const (
	nginxStream = "usr/lib/nginx/modules/ngx_stream_module.so"
	// glibc opens this library by itself when a thread ends, and aborts without it.
	libgcc = "usr/lib/*-linux-gnu/libgcc_s.so.1"

	// The numbers are those of the official images.
	balancerUsers = `root:x:0:0::/root:/sbin/nologin
haproxy:x:99:99::/var/lib/haproxy:/sbin/nologin
nginx:x:101:101::/var/cache/nginx:/sbin/nologin
nobody:x:65534:65534::/:/sbin/nologin
`
	balancerGroups = "root:x:0:\nhaproxy:x:99:\nnginx:x:101:\nnogroup:x:65534:\nnobody:x:65534:\n"
)

// Balancers returns the images of nginx and haproxy, through which workers reach the API servers.
func (s *Store) Balancers(ctx context.Context) (Release, error) {
	packages, err := s.Packages(ctx, "nginx", "libnginx-mod-stream", "haproxy")
	if err != nil {
		return Release{}, err
	}
	images := balancerImages()
	return s.release(ctx, "balancers", "debian", imageInputs(packages, images), func(p *packer) { p.images(packages, images) })
}

func balancerImages() []image {
	common := tree{
		"etc/passwd": {text: balancerUsers, mode: 0o644},
		"etc/group":  {text: balancerGroups, mode: 0o644},
		"tmp/":       {mode: 0o1777},
		"run/":       {mode: 0o1777},
		"var/run":    {link: "../run"},
	}
	return []image{{
		references: []string{"library/nginx:*"},
		installed:  []string{"usr/sbin/nginx", nginxStream, libgcc},
		other: merged(common, tree{
			"etc/nginx/":               {},
			"var/cache/nginx/":         {},
			"var/lib/nginx/":           {},
			"var/log/nginx/access.log": {link: "/dev/stdout"},
			"var/log/nginx/error.log":  {link: "/dev/stderr"},
		}),
		// The official image has stream built in, so configurations written for it do not load the module.
		cmd: []string{"nginx", "-g", "daemon off; load_module /" + nginxStream + ";"},
	}, {
		references: []string{"library/haproxy:*"},
		installed:  []string{"usr/sbin/haproxy", libgcc},
		other:      merged(common, tree{"usr/local/etc/haproxy/": {}, "var/lib/haproxy/": {mode: 0o1777}}),
		user:       "haproxy",
		cmd:        []string{"haproxy", "-W", "-db", "-f", "/usr/local/etc/haproxy/haproxy.cfg"},
	}}
}
