#include "agent/tables/pod_labels.h"

#include <gtest/gtest.h>

#include <filesystem>

namespace leasewatch {
namespace {

namespace fs = std::filesystem;
using Labels = std::map<std::string, std::string>;

std::string id(char digit = 'a') { return std::string(63, digit) + '1'; }
PodContainer orders() { return {"0b3d6c1e-52f7-4a89-9c0d-7e1f2a3b4c5d", id()}; }

TEST(PodContainer, IsReadFromEveryRuntimesCgroup) {
  const std::string plain = "pod" + orders().pod_uid + "/";
  const std::string slice = "kubepods-burstable-pod0b3d6c1e_52f7_4a89_9c0d_7e1f2a3b4c5d.slice";
  for (const std::string& cgroups : {
           "0::/kubepods/burstable/" + plain + id(),
           "0::/kubepods.slice/kubepods-burstable.slice/" + slice + "/cri-containerd-" + id() + ".scope",
           "0::/kubepods.slice/" + slice + "/crio-" + id() + ".scope/container",
           "0::/../../" + slice + "/docker-" + id() + ".scope",
           "0::/system.slice/containerd.service/" + slice + ":cri-containerd:" + id(),
           "0::/docker/" + id('b') + "/kubelet/kubepods/" + plain + id(),
           "5:rdma:/\n4:memory:/kubepods/" + plain + id() + "\n0::/",
       }) {
    EXPECT_EQ(pod_container_in(cgroups + '\n'), orders()) << cgroups;
  }
}

TEST(PodContainer, IsNotTakenFromNamesThatAProcessChose) {
  const std::string own = "/kubepods/pod" + orders().pod_uid + "/" + id();
  EXPECT_EQ(pod_container_in("0::" + own + "/pod" + std::string(32, 'c') + "/" + id('b')), orders());
  EXPECT_EQ(pod_container_in("0::/user.slice/user-1000.slice/user@1000.service" + own), std::nullopt);
  EXPECT_EQ(pod_container_in("0::/system.slice/docker-" + id() + ".scope"), std::nullopt);
  EXPECT_EQ(pod_container_in(""), std::nullopt);
}

class PodLabels : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(directory_.data()), nullptr); }
  void TearDown() override { fs::remove_all(directory_); }

  void link(const std::string& pod, const std::string& container, const PodContainer& of) {
    fs::create_symlink("/var/log/pods/shop_" + pod + "_" + of.pod_uid + "/" + container + "/0.log",
                       directory_ + "/" + (pod + "_shop_" + container + "-" + of.id).substr(0, 251) + ".log");
  }
  Labels labels_of(const PodContainer& container) { return pod_labels(container, directory_); }

 private:
  std::string directory_ = testing::TempDir() + "leasewatch-XXXXXX";
};

TEST_F(PodLabels, NeedBothThePodAndTheContainerToMatch) {
  link("orders-7d9", "side-car", {orders().pod_uid, id('b')});
  EXPECT_EQ(labels_of(orders()), Labels{});
  link("orders-7d9", "app", orders());
  EXPECT_EQ(labels_of(orders()), (Labels{{"namespace", "shop"}, {"pod", "orders-7d9"}, {"container", "app"}}));
  EXPECT_EQ(labels_of({std::string(32, 'c'), id()}), Labels{});
}

TEST_F(PodLabels, SurviveALinkNameThatWasCut) {
  const std::string pod(220, 'p');
  link(pod, "app", orders());
  EXPECT_EQ(labels_of(orders()), (Labels{{"namespace", "shop"}, {"pod", pod}, {"container", "app"}}));
}

TEST_F(PodLabels, DoNotGuessAContainerWhoseIdWasCutOff) {
  const std::string pod(250, 'p');
  link(pod, "side-car", {orders().pod_uid, id('b')});
  EXPECT_EQ(labels_of(orders()), (Labels{{"namespace", "shop"}, {"pod", pod}}));
}

}  // namespace
}  // namespace leasewatch
