package controlplane

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/tasks"
)

// probe tries each endpoint that is new to the server as the server will: from its host, with its files, by that name.
// A member that is known to be down is listed all the same.
func (r *roll) probe(ctx context.Context) error {
	have, w := r.from.wiring(), r.to.wiring()
	found, err := r.host.Query(ctx, host.Query{Files: []string{w.ca, w.client.Cert, w.client.Key}})
	if err != nil {
		return err
	}
	cert, err := tls.X509KeyPair(found.Files[w.client.Cert], found.Files[w.client.Key])
	if err != nil {
		return fmt.Errorf("%s: %w", w.client.Cert, err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(found.Files[w.ca])
	client := r.host.HTTP(&tls.Config{Certificates: []tls.Certificate{cert}, RootCAs: roots})
	known := slices.Concat(have.servers, have.events())
	for _, e := range slices.Concat(r.storage.Main, r.storage.Events) {
		isNew := !slices.Contains(known, e.URL) || have.client != w.client
		if !isNew || !e.Healthy || !slices.Contains(slices.Concat(w.servers, w.events()), e.URL) {
			continue
		}
		if err := tasks.Until(ctx, 5*time.Second, answers(client, e.URL+"/version")); err != nil {
			return fmt.Errorf("%s does not answer from this host, so it is not wired; check the route and the firewall: %w", e.URL, err)
		}
	}
	return nil
}

func answers(client *http.Client, url string) tasks.Action {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, kubeapi.LookTimeout)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New("it answers " + response.Status)
		}
		return nil
	}
}
