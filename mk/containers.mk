CONTAINER_PACKAGES = e2fsprogs kmod
DOCKER_DISK := .cache/docker/root.img

.PHONY: test-containers bench-containers docker-disk container-packages
ifeq ($(FAIL_ON_SKIP),true)
test-containers: gotestsum
endif

test-containers: build docker-disk ## run the tests with real Docker and Podman under QEMU
	@$(MAKE) -s scenario
	$(BUILT) $(GO_TEST) -tags=containers -timeout=45m -v $(TEST_FLAGS) ./test/containers

bench-containers: ## start fifty containers at once, and want each in its own job
	GUEST_RUN=FiftyContainers $(MAKE) test-containers

docker-disk: $(DOCKER_DISK)

$(DOCKER_DISK): scripts/build-docker-disk | container-packages
	scripts/build-docker-disk $(@D)

container-packages: qemu
	@$(INSTALL_PACKAGES) $(CONTAINER_PACKAGES)
