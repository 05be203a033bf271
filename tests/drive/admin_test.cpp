// The real admin commands, through libnvme, against a driver that this file puts in place of
// ioctl().

#include <linux/nvme_ioctl.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <set>

#include "drive/failure.h"
#include "drive/nvme/sources.h"
#include "drive/scripted_admin.h"

namespace deltaleaf::bench::drive {
namespace {

constexpr unsigned long kFreeSpaceIoctl = 0xC0584E40;
constexpr unsigned long kShortFreeSpaceIoctl = 0xC0384E40;

struct Driver {
  int serve(unsigned long request, void* argument) {
    if (request == NVME_IOCTL_ID) return 1;
    if (request == NVME_IOCTL_ADMIN_CMD) return serve(*static_cast<nvme_passthru_cmd*>(argument));
    if (request != free_space_ioctl) return reject();
    std::memcpy(argument, capacity.data(), _IOC_SIZE(request));
    return 0;
  }

  int serve(const nvme_passthru_cmd& command) {
    opcodes.insert(command.opcode);
    const unsigned selector = command.cdw10 & 0xFF;
    Page reply;
    if (command.opcode == 0x06) reply = identify[selector];
    if (command.opcode == 0x02) reply = logs[{selector, command.cdw14 & 0x7F}];
    if (command.opcode == 0xD3 && free_space_ioctl == 0) reply = capacity;
    if (reply.empty()) return reject();
    reply.resize(command.data_len);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's interface holds it as a number
    std::memcpy(reinterpret_cast<void*>(command.addr), reply.data(), reply.size());
    return 0;
  }

  [[nodiscard]] int reject() const {
    errno = rejection;
    return -1;
  }

  /// By the kind of page, and by log id and UUID index.
  std::map<unsigned, Page> identify;
  std::map<std::pair<unsigned, unsigned>, Page> logs;
  Page capacity = Page(88);
  unsigned long free_space_ioctl = 0;
  int rejection = ENOTTY;
  std::set<int> opcodes;
};

Driver driver;

class Admin : public testing::Test {
 protected:
  Admin() {
    driver = {};
    set_vendor(0xcc53);
    put(driver.logs[{0x02, 0}], 48, 16, 1000);
    put(driver.capacity, 0, 8, 300);
    put(driver.capacity, 16, 8, 1000);
    put(driver.capacity, 56, 8, 4);
  }

  static void set_vendor(std::uint16_t vendor) { put(driver.identify[0x01], 0, 2, vendor); }
  static void list_uuid(std::size_t index, const Uuid& uuid) {
    for (std::size_t i = 0; i < uuid.size(); ++i) {
      put(driver.identify[0x17], 32 * index + 16 + i, 1, uuid.at(i));
    }
  }
  Identity identity() { return read_identity(*admin_).value(); }
  std::string best_source() { return find_nvme_source(admin_, identity(), "auto").value().name; }

  std::shared_ptr<AdminCommands> admin_ = open_nvme_admin("/dev/null");
};

TEST_F(Admin, TheCsd3000GivesItsSpaceAndMappingUnitToReadingOpcodesAlone) {
  EXPECT_EQ(identity().mapping_unit, 16384U);
  EXPECT_EQ(read_physical_space(*admin_, identity()).value().used, 700U * 512);
  EXPECT_EQ(best_source(), "smart");
  EXPECT_EQ(driver.opcodes, (std::set{0x02, 0x06, 0xD3}));
}

TEST_F(Admin, TheCsd2000GivesThemToItsDriversIoctlOfEitherSize) {
  driver.free_space_ioctl = kFreeSpaceIoctl;
  EXPECT_EQ(identity().mapping_unit, 16384U);
  driver.free_space_ioctl = kShortFreeSpaceIoctl;
  EXPECT_EQ(identity().mapping_unit, std::nullopt);
  EXPECT_EQ(read_physical_space(*admin_, identity()).value().used, 700U * 512);
  EXPECT_FALSE(driver.opcodes.contains(0xD3));
}

TEST_F(Admin, OnlyADenialOrAMissingDriveStopsTheBench) {
  for (const int error : {EIO, EOPNOTSUPP, EFAULT, EINVAL, ENOSYS}) {
    driver.rejection = error;
    EXPECT_EQ(best_source(), "smart") << error;
  }
  driver.rejection = EACCES;
  EXPECT_TRUE(throws([&] { best_source(); }, "CAP_SYS_ADMIN"));
  driver.rejection = ENODEV;
  EXPECT_TRUE(throws([&] { best_source(); }, "No such device"));
}

TEST_F(Admin, VendorLogsAreAskedForUnderTheirOwnersUuid) {
  set_vendor(0x025e);
  list_uuid(1, {1});
  list_uuid(2, {0x96, 0x19, 0x58, 0x6e, 0xc1, 0x1b, 0x43, 0xad, 0xaa, 0xaa, 0x65, 0x41, 0x87, 0xf6,
                0xbb, 0xb2});
  list_uuid(3, {0xc1, 0x94, 0xd5, 0x5b, 0xe0, 0x94, 0x47, 0x94, 0xa2, 0x1d, 0x29, 0x99, 0x8f, 0x56,
                0xbe, 0x6f});
  Page& solidigm = driver.logs[{0xCA, 2}];
  put(solidigm, 0, 6, 0x0100'0000'00F4);
  put(solidigm, 12, 6, 0x0100'0000'00F5);
  EXPECT_EQ(best_source(), "intel");
  Page& ocp = driver.logs[{0xC0, 3}];
  put(ocp, 0, 16, 1);
  put(ocp, 496, 8, 0xA4F2BFEA2810AFC5);
  put(ocp, 504, 8, 0xAFD514C97C6F4F9C);
  EXPECT_EQ(best_source(), "ocp");
}

}  // namespace
}  // namespace deltaleaf::bench::drive

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" int ioctl(int /*fd*/, unsigned long request, ...) noexcept {
  std::va_list arguments;
  va_start(arguments, request);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  return deltaleaf::bench::drive::driver.serve(request, argument);
}
