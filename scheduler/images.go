package scheduler

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// Images count for nothing below the first size, and for no more above the second, for each container.
const smallImageBytes, largeImageBytes = 23 << 20, 1000 << 20

func imagesOf(pod *corev1.Pod) (images []string) {
	for c := range podstate.Containers(&pod.Spec) {
		image := c.Image
		if !strings.Contains(image[strings.LastIndex(image, "/")+1:], ":") {
			image += ":latest"
		}
		images = append(images, image)
	}
	return images
}

// setImages is called before n has its new object. An image keeps the size that the first node gave.
func (c *cluster) setImages(n *nodeInfo, node *corev1.Node) {
	var images []corev1.ContainerImage
	if node != nil {
		images = node.Status.Images
	}
	same := func(a, b corev1.ContainerImage) bool {
		return a.SizeBytes == b.SizeBytes && slices.Equal(a.Names, b.Names)
	}
	if len(images)+len(n.images) == 0 || n.object != nil && slices.EqualFunc(n.object.Status.Images, images, same) {
		return
	}
	for name := range n.images {
		c.images.drop(name)
	}
	n.images = map[string]bool{}
	for _, image := range images {
		for _, name := range image.Names {
			if !n.images[name] {
				n.images[name] = true
				c.images.take(name, func() int64 { return image.SizeBytes })
			}
		}
	}
}

// imageScore favours nodes that have the pod's images, the more so the more nodes do, lest one node draw every pod.
func imageScore(a *attempt, candidates []candidate) {
	if len(a.cluster.images) == 0 || len(a.plan.images) == 0 {
		return
	}
	most := largeImageBytes * int64(len(a.plan.images))
	for i := range candidates {
		var bytes int64
		for _, name := range a.plan.images {
			if candidates[i].images[name] {
				image := a.cluster.images[name]
				bytes += int64(max(0, min(float64(image.value)*(float64(image.users)/float64(a.cluster.nodeCount)), float64(most))))
			}
		}
		candidates[i].total += maxScore * (min(max(bytes, smallImageBytes), most) - smallImageBytes) / (most - smallImageBytes)
	}
}
