package kinds

import _ "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
