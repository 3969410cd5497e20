package kubeletsim

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// imageSize is that of every image, in bytes.
const imageSize = 25_000_000

// needsPull reports whether starting c means asking the registry. An image is on
// the node unless a script says, or has said, that it cannot be had.
func (w *worker) needsPull(c *container) bool {
	absent := c.ranImage != c.image && (c.script.unpullable || c.pulling.wait > 0)
	return absent || w.spec(c).ImagePullPolicy == corev1.PullAlways
}

func (w *worker) imageFailure(c *container) *failure {
	if !w.needsPull(c) || !c.script.unpullable && c.pulling.wait == 0 {
		return nil
	}
	var f failure
	cause := fmt.Sprintf("failed to pull and unpack image %q: failed to resolve reference %[1]q: %[1]s: not found", c.image)
	switch {
	case w.spec(c).ImagePullPolicy == corev1.PullNever:
		f = failure{"ErrImageNeverPull", fmt.Sprintf("Container image %q is not present with pull policy of Never", c.image)}
		w.warning(c, f.reason, f.message)
	case c.pulling.end(c.pulling.extendedAt).After(w.now):
		message := fmt.Sprintf("Back-off pulling image %q", c.image)
		f = failure{imagePullBackOff, message + ": ErrImagePull: " + cause}
		w.normal(c, "BackOff", message)
	case c.script.unpullable:
		f = failure{"ErrImagePull", cause}
		w.recordPulling(c)
		w.warning(c, "Failed", fmt.Sprintf("Failed to pull image %q: %s", c.image, cause))
		c.pulling.extend(c.pulling.extendedAt, w.now)
	default:
		return nil
	}
	w.warning(c, "Failed", "Error: "+f.reason)
	return &f
}

func (w *worker) recordPulling(c *container) { w.normal(c, "Pulling", `Pulling image "`+c.image+`"`) }

// recordPull says how the kubelet came by an image.
func (w *worker) recordPull(c *container) {
	if !w.needsPull(c) {
		w.normal(c, "Pulled", `Container image "`+c.image+`" already present on machine`)
		return
	}
	took := (c.lead / 2).Truncate(time.Millisecond)
	w.recordPulling(c)
	w.normal(c, "Pulled", fmt.Sprintf("Successfully pulled image %q in %s (%[2]s including waiting). Image size: %d bytes.", c.image, took, imageSize))
}

// imageID is the same for all pods. Those of the first images share a string; so that memory
// stays flat under ever new images, the ID of a later one is worked out from its name.
func (k *kubelets) imageID(image string) string {
	const kept = 32
	id, ok := k.imageIDs[image]
	switch {
	case ok:
	case len(k.imageIDs) < kept:
		id = k.rand.Hex("sha256:")
		k.imageIDs[image] = id
	default:
		sum := sha256.Sum256([]byte(image))
		id = "sha256:" + hex.EncodeToString(sum[:])
	}
	return id
}
