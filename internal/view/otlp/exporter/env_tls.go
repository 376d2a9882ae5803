package exporter

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

func (env *environment) tls(signal string) (*tls.Config, error) {
	config := &tls.Config{}
	if name, path := env.setting(signal, "CERTIFICATE"); path != "" {
		config.RootCAs = x509.NewCertPool()
		if pem, err := os.ReadFile(path); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s names no certificate in PEM%s", name, whyUnreadable(err))
		}
	}
	certificateName, certificate := env.setting(signal, "CLIENT_CERTIFICATE")
	keyName, key := env.setting(signal, "CLIENT_KEY")
	if certificate != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("%s and %s name no certificate with its key in PEM%s",
				certificateName, keyName, whyUnreadable(err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// whyUnreadable leaves out the path, because people put the key itself into such a variable by mistake.
func whyUnreadable(err error) string {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return ": " + failure.Err.Error()
	}
	return ""
}
