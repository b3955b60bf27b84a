/* The loader refuses a driver that lacks any table of version 1.0. These stay empty. */

#define EMPTY(table)                                                                               \
    __attribute__((visibility("default"), alias("leave_empty"))) int table##ProcAddrTable(         \
        int version, void *entries)

static int leave_empty(int version, void *entries) {
    (void)version, (void)entries;
    return 0;
}

EMPTY(zeGetImage);
EMPTY(zeGetSampler);
EMPTY(zesGetDiagnostics);
EMPTY(zesGetEngine);
EMPTY(zesGetFabricPort);
EMPTY(zesGetFan);
EMPTY(zesGetFirmware);
EMPTY(zesGetLed);
EMPTY(zesGetMemory);
EMPTY(zesGetPerformanceFactor);
EMPTY(zesGetPsu);
EMPTY(zesGetRas);
EMPTY(zesGetScheduler);
EMPTY(zesGetStandby);
EMPTY(zesGetTemperature);
EMPTY(zetGetCommandList);
EMPTY(zetGetContext);
EMPTY(zetGetDebug);
EMPTY(zetGetDevice);
EMPTY(zetGetKernel);
EMPTY(zetGetMetric);
EMPTY(zetGetMetricGroup);
EMPTY(zetGetMetricQuery);
EMPTY(zetGetMetricQueryPool);
EMPTY(zetGetMetricStreamer);
EMPTY(zetGetModule);
