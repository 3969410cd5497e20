package sim

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/fakecluster/fakecluster/internal/atomicfile"
)

// contextName is that of the cluster, the user and the context in a kubeconfig.
const contextName = "fakecluster"

// A Server serves a cluster's API on a port, for other processes.
type Server struct {
	stop        func()
	url, token  string
	certificate []byte // in PEM
}

// Serve serves the API on 127.0.0.1, over TLS, to clients that have a random token, or a service account's
// that is issued from now on. Earlier ones follow from the seed, so they stop working.
// Port 0 picks a free one. It stops when the server or the cluster is closed.
//
// Give the cluster [WithWallClock], or time moves only when this process moves it.
// A cluster in a bubble cannot be served, since a socket would stop its clock.
func (c *Cluster) Serve(port int) (*Server, error) {
	if c.engine.InBubble() {
		return nil, errors.New("sim: Serve: a socket would stop the bubble's clock: use RESTConfig, or sim.New with sim.WithWallClock")
	}
	certificate, err := selfSigned()
	if err != nil {
		return nil, fmt.Errorf("sim: Serve: %w", err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("sim: Serve: %w", err)
	}
	s := &Server{
		url: "https://" + listener.Addr().String(), token: rand.Text(),
		certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
	}
	server := &http.Server{
		Handler: c.plane.Handler(user, s.token), TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}},
		ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	s.stop = sync.OnceFunc(func() {
		_ = server.Close() // it can only fail to close the listener, which is tried again
		_ = listener.Close()
	})
	if err := c.engine.Do(func() error { c.engine.OnClose(s.stop); return nil }); err != nil {
		s.stop()
		return nil, fmt.Errorf("sim: Serve: %w", err)
	}
	go func() { _ = server.ServeTLS(listener, "", "") }() // it ends only by Close
	return s, nil
}

func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: contextName}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"localhost"}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// RESTConfig returns a new configuration for clients of the server.
func (s *Server) RESTConfig() *rest.Config {
	return &rest.Config{Host: s.url, BearerToken: s.token, TLSClientConfig: rest.TLSClientConfig{CAData: slices.Clone(s.certificate)}, QPS: -1}
}

// WriteKubeconfig writes a kubeconfig for the server, with mode 0600. It replaces
// a file that is empty or that it wrote before, and refuses to replace any other.
func (s *Server) WriteKubeconfig(path string) error {
	if err := s.writeKubeconfig(path); err != nil {
		return fmt.Errorf("cannot write the kubeconfig %s: %w", path, err)
	}
	return nil
}

func (s *Server) writeKubeconfig(path string) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{contextName: {Server: s.url, CertificateAuthorityData: s.certificate}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{contextName: {Token: s.token}},
		Contexts:  map[string]*clientcmdapi.Context{contextName: {Cluster: contextName, AuthInfo: contextName}}, CurrentContext: contextName,
	})
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}

func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Size() == 0:
		return nil
	}
	old, err := clientcmd.LoadFromFile(path)
	if err != nil || len(old.Clusters) != 1 || len(old.AuthInfos) != 1 || len(old.Contexts) != 1 || old.Clusters[contextName] == nil {
		return errors.New("the file holds something else, which would be lost: choose another")
	}
	return nil
}

// Close stops the server and drops its connections. It may be called again.
func (s *Server) Close() { s.stop() }
