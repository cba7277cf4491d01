/* Each kind of NVTX's annotations, through NVTX's own header. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static nvtxRangeId_t upload;

static nvtxEventAttributes_t describe(const char *text, unsigned category)
{
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .category = category,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = text};
}

static void *finish(void *unused)
{
    nvtxNameOsThreadA(gettid(), "Uploader of textures");
    nvtxRangePushW(L"caf\u00e9");
    nvtxRangeEnd(upload);
    nvtxRangePop();
    return unused;
}

int main(void)
{
    int depths = 0;
    for (int i = 0; i < 20; i++) {
        depths += nvtxRangePushA("frame");
        nvtxRangePushA("100%s decode");
        nvtxMarkA("half");
        nvtxRangePop();
        depths += nvtxRangePop();
    }
    nvtxRangePop();

    nvtxDomainHandle_t disk = nvtxDomainCreateA("Disk");
    nvtxEventAttributes_t reading = describe("read", 7), seeking = describe(NULL, 0);
    nvtxDomainNameCategoryA(disk, 7, "Reads");
    seeking.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    seeking.message.registered = nvtxDomainRegisterStringA(disk, "seek");
    nvtxDomainRangePushEx(disk, &reading);
    nvtxRangePushA("outlasts the read");
    nvtxDomainMarkEx(disk, &seeking);
    nvtxDomainRangePop(disk);
    nvtxRangePop();
    nvtxDomainDestroy(disk);

    pthread_t thread;
    upload = nvtxRangeStartA("upload");
    pthread_create(&thread, NULL, finish, NULL);
    pthread_join(thread, NULL);
    printf("%d\n", depths);
    return 3;
}
